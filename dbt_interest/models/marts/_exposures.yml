exposures:
  - name: bi_tools
    label: BI tools
    type: dashboard
    description: Dashboards on marts/interest.duckdb or the Parquet beside it. None shows a person.
    owner: &owner {name: Marketing analytics}
    depends_on:
      - ref('topics')
      - ref('links')
      - ref('page_tags')
      - ref('page_topics')
      - ref('topic_days')
      - ref('topic_reach')
      - ref('page_days')
      - ref('page_reach')
      - ref('topic_funnel')
      - ref('topic_synergy')
      - ref('topic_goals')
      - ref('goal_days')
      - ref('goal_reach')
      - ref('page_transitions')
      - ref('page_journeys')
      - ref('content_gaps')
      - ref('campaigns')
      - ref('campaign_goals')
      - ref('campaign_topics')
      - ref('campaign_clicks')
      - ref('campaign_rows')
      - ref('pipeline_health')
      - ref('segments')
      - ref('topic_audiences')
      - ref('topic_attributes')
      - ref('prediction_tags')
      - ref('audience_curves')
      - ref('backtest')
      - ref('backtest_rankers')
      - ref('campaign_predictions')

  - name: audience_exports
    label: Audience exports
    type: application
    description: What `tagging matrix` and audience queries read. These marts are about people.
    owner: *owner
    depends_on:
      - ref('recipients')
      - ref('recipient_interest')
      - ref('engagements')
      - ref('interest_evidence')
      - ref('campaign_audiences')
      - ref('audience_ranks')
      - ref('predicted_interest')
      - ref('recipient_next_pages')
      - ref('campaign_recipients')
      - ref('recipient_goals')
      - ref('recipient_attributes')
      - ref('segment_members')
      - ref('holdouts')
      - ref('holdout_members')

  - name: explore_filters
    label: Explore's filters
    type: application
    description: What the console adds up under a filter. Most are about people.
    owner: *owner
    depends_on:
      - ref('filter_groups')
      - ref('filter_members')
      - ref('filter_pages')
      - ref('filter_sends')
      - ref('filter_engagements')
      - ref('filter_touches')
