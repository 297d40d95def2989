models:
  - name: campaign_goals
    description: One row per campaign and goal that its readers went on to.
    data_tests:
      - grain:
          name: campaign_goals_grain
          arguments: {columns: [campaign_key, goal]}
    columns:
      - name: campaign_key
        data_type: string
        description: The campaign's key.
        constraints: [{type: not_null}]
      - name: campaign
        data_type: string
        description: Its name, which another campaign may share.
        constraints: [{type: not_null}]
      - name: goal
        data_type: string
        description: The goal's name.
        constraints: [{type: not_null}]
      - name: converters
        data_type: bigint
        description: People who reached it within the lookback after engaging with the campaign.
        constraints: [{type: not_null}]
      - name: conversions
        data_type: double
        description: The campaign's share of their conversions, under linear attribution.
        constraints: [{type: not_null}]
      - name: conversion_value
        data_type: double
        description: Its share of those conversions' value.
        constraints: [{type: not_null}]
