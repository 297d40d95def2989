models:
  - name: campaigns
    description: >
      One row per campaign, with its results. Scanners' clicks and people on the do-not-profile
      list count nowhere in it.
    data_tests:
      - grain:
          name: campaigns_grain
          arguments: {columns: [campaign_key]}
      - holds:
          name: campaigns_have_a_click_rate_only_with_deliveries
          arguments:
            condition: >
              (delivered is null and click_rate is null)
              or (delivered is not null and click_rate between 0 and 1)
    columns:
      - name: campaign_key
        data_type: string
        description: Its Dagster partition.
        constraints: [{type: not_null}]
      - name: campaign
        data_type: string
        description: Its name, which another campaign may share.
        constraints: [{type: not_null}]
      - name: channel
        data_type: string
        description: site for a month of a site, else email.
        constraints: [{type: not_null}]
      - name: is_sent
        data_type: boolean
        description: False for a draft or a list of links.
        constraints: [{type: not_null}]
      - name: sent_at
        data_type: timestamp
        description: >
          Its first delivery, in UTC, or its first counted click if the log has no deliveries.
          Null with neither.
      - name: delivered
        data_type: bigint
        description: >
          People with a delivery or a counted click. Null if the log has no deliveries. Sends
          stand in for deliveries in a log that has only sends.
      - name: clickers
        data_type: bigint
        description: People with a counted click. A click that names nobody adds none.
        constraints: [{type: not_null}]
      - name: click_rate
        data_type: double
        description: clickers / delivered. Null if the log has no deliveries.
      - name: unsubscribes
        data_type: bigint
        description: >
          People with an unsubscribe event in it, even if they subscribed again. If the log has
          deliveries, only those who are among the delivered. "Subscription changes" has only the
          people whom no other campaign counts.
        constraints: [{type: not_null}]
      - name: converters
        data_type: bigint
        description: People who reached any goal within the lookback after engaging with it.
        constraints: [{type: not_null}]
      - name: conversions
        data_type: double
        description: >
          Its share of conversions under linear attribution, which divides each conversion equally
          among the engagements that led up to it. All goals count; campaign_goals has each.
        constraints: [{type: not_null}]
      - name: conversion_value
        data_type: double
        description: Its share of those conversions' value.
        constraints: [{type: not_null}]
