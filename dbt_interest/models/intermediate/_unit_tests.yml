unit_tests:
  - name: scores_halve_with_each_half_life
    model: int_recipient_scores
    given:
      - input: ref('int_decayed_takes')
        format: csv
        rows: |
          recipient_number,age_days,engaged_at,tag_set_id
          1,10,2026-03-31 00:00:00,10
          1,20,2026-03-21 00:00:00,20
          2,30,2026-03-11 00:00:00,10
          2,20,2026-03-21 00:00:00,10
          3,0,2026-04-10 00:00:00,
      - input: ref('int_profile_topics')
        format: csv
        rows: |
          tag_set_id,topic_number,weight
          10,7,1
          20,7,0.5
      - input: ref('stg_lake__parameters')
        rows: [{half_life_days: 10}]
    # The first person has 1 x 1/2 + 0.5 x 1/4, and the second 1/8 + 1/4.
    expect:
      format: csv
      rows: |
        recipient_number,topic_number,engagements,score,last_engaged_at
        1,7,2,0.625,2026-03-31 00:00:00
        2,7,2,0.375,2026-03-21 00:00:00

  - name: a_parent_takes_the_largest_weight_and_the_sum_of_the_shares
    model: int_tag_set_topics
    given:
      - input: ref('stg_lake__tag_sets')
        format: csv
        rows: |
          tag_set_id,scheme,topic_id,weight,tag_number
          10,t,robotics,0.25,1
          10,t,optics,0.75,2
          20,t,research,1,1
          20,t,optics,0.5,2
          30,,,,1
      - input: ref('stg_lake__topic_lineage')
        format: csv
        rows: |
          scheme,topic_id,ancestor_id
          t,research,research
          t,robotics,robotics
          t,robotics,research
          t,optics,optics
          t,optics,research
      - input: ref('stg_lake__topics')
        format: csv
        rows: |
          scheme,topic_id
          t,research
          t,robotics
          t,optics
    expect:
      format: csv
      rows: |
        tag_set_id,topic_id,weight,share,is_primary,tagged_topic_id
        10,robotics,0.25,0.25,true,robotics
        10,optics,0.75,0.75,false,optics
        10,research,0.75,1,true,optics
        20,optics,0.5,1,true,optics
        20,research,1,1,true,research

  - name: ids_are_joined_and_a_click_absorbs_only_the_view_it_caused
    model: int_all_engagements
    given:
      # Campaigns 1 and 2 are emails in March and April; 3 and 4 are the site in those months.
      # Clicks caused sessions 70 and 80.
      - input: ref('stg_lake__interest_matrix')
        format: csv
        rows: |
          campaign_number,source_id,session_hash,link_id,first_engaged_at,engaged_at,tag_set_id,hits
          1,address,,1,2026-03-01 09:00:00,2026-03-02 09:00:00,10,2
          1,crm,,1,2026-03-03 09:10:00,2026-03-03 09:10:00,11,1
          2,address,,1,2026-04-01 09:00:00,2026-04-01 09:00:00,11,1
          3,cookie,70,1,2026-03-01 09:00:04,2026-03-01 09:00:04,10,1
          4,cookie,80,1,2026-04-01 09:00:02,2026-04-01 09:10:00,11,2
          3,cookie,90,1,2026-03-31 23:59:00,2026-03-31 23:59:00,11,1
          4,cookie,90,1,2026-04-01 00:10:00,2026-04-01 00:10:00,11,1
      - input: ref('stg_lake__events')
        format: csv
        rows: |
          campaign_number,source_id,event,link_id,occurred_at,status
          1,address,click,2,2026-03-01 09:00:00,counted
          1,address,click,1,2026-03-02 09:00:00,counted
          1,crm,click,1,2026-03-03 09:10:00,counted
          2,address,click,1,2026-03-31 23:58:59,scanner
          2,address,click,1,2026-04-01 09:00:00,counted
      - input: ref('stg_lake__link_pages')
        format: csv
        rows: |
          link_id,page_link_id,valid_from,valid_until
          1,1,1900-01-01 00:00:00,9000-01-01 00:00:00
          2,1,1900-01-01 00:00:00,2026-03-02 00:00:00
          2,3,2026-03-02 00:00:00,9000-01-01 00:00:00
      - input: ref('stg_lake__identities')
        format: csv
        rows: |
          source_id,recipient_number
          address,1
          crm,1
          cookie,1
    expect:
      format: csv
      rows: |
        engagement_number,campaign_number,session_hash,engaged_at,tag_set_id,clicks,page_views
        1,1,,2026-03-03 09:10:00,11,3,1
        2,3,90,2026-04-01 00:10:00,11,0,2
        3,2,,2026-04-01 09:10:00,11,1,2

  - name: age_runs_to_the_anchor_and_is_never_negative
    model: int_engagements
    given:
      - input: ref('int_all_engagements')
        format: csv
        rows: |
          engagement_number,engaged_at,is_withheld
          1,2026-03-03 09:10:00,false
          2,2026-04-01 00:10:00,false
          3,2026-04-03 00:00:00,false
          4,2026-04-01 09:10:00,true
      - input: ref('int_decay_anchor')
        rows: [{anchored_at: "2026-04-02 09:10:00"}]
    expect:
      format: csv
      rows: |
        engagement_number,age_days
        1,30
        2,1.375
        3,0

  - name: runs_of_reading_count_withheld_pages_and_not_a_goals_page
    model: int_gap_doubts
    given:
      # Person 1 is as their profile says. Person 2 read a goal's form, 3 a sensitive page, and 4
      # a page whose topic 7 is held.
      - input: ref('int_recipient_offers')
        format: csv
        rows: |
          recipient_number,topic_number,engagements
          1,7,3
          2,7,2
          3,7,1
      - input: ref('int_all_engagements')
        format: csv
        rows: |
          recipient_number,link_id,tag_set_id,is_withheld
          2,9,10,false
          3,2,20,true
          4,3,30,false
      - input: ref('int_content_engagements')
        format: csv
        rows: |
          recipient_number,tag_set_id
          1,10
          1,10
          1,10
          2,10
          3,10
          3,20
          4,30
          4,30
      - input: ref('int_tag_set_topics')
        format: csv
        rows: |
          tag_set_id,topic_number,is_withheld
          10,7,false
          20,7,true
          30,7,true
      - {input: ref('int_goal_pages'), rows: [{link_id: 9}]}
      - {input: ref('int_campaign_pages'), rows: []}
      - {input: ref('stg_lake__tag_periods'), rows: []}
    # The runs are 3, 1, 2 and 2.
    expect:
      rows: [{topic_number: 7, dispersion: 2.25}]

  - name: a_link_taken_in_two_sessions_of_a_month_was_offered_and_taken_once
    model: int_recipient_offers
    given:
      - input: ref('int_recipient_scores')
        format: csv
        rows: |
          recipient_number,topic_number,engagements
          1,7,3
          1,8,1
      # Between the two sessions the page gained topic 8.
      - input: ref('int_takes')
        format: csv
        rows: |
          recipient_number,campaign_number,link_id,tag_set_id,takes
          1,1,1,10,1
          1,2,1,10,0.5
          1,2,1,11,0.5
      - input: ref('int_profile_topics')
        format: csv
        rows: |
          tag_set_id,topic_number
          10,7
          11,7
          11,8
      - input: ref('int_decayed_exposures')
        format: csv
        rows: |
          recipient_number,campaign_number,offers,decay
          1,1,1,0.25
          1,2,2,0.5
          1,3,8,1
          2,4,8,1
      - input: ref('int_offer_shares')
        format: csv
        rows: |
          campaign_number,topic_number,links,share
          1,7,1,1
          2,7,2,1
          2,8,1,0.5
          3,7,4,0.5
          4,7,8,1
    expect:
      format: csv
      rows: |
        topic_number,links_sent,links_taken,decayed_offers
        7,7,2,5.25
        8,1,1,0.5

  - name: touches_lie_in_the_lookback_and_ties_share_a_place
    model: int_touches
    given:
      - input: ref('int_goals')
        format: csv
        rows: |
          recipient_number,goal_number,reached_at
          1,1,2026-03-31 00:00:00
      # Link 1 is a second too old, 4 was clicked again later, and 6 is too late.
      - input: ref('int_content_engagements')
        format: csv
        rows: |
          recipient_number,link_id,first_engaged_at,engaged_at
          1,1,2026-02-28 23:59:59,2026-02-28 23:59:59
          1,2,2026-03-01 00:00:00,2026-03-01 00:00:00
          1,3,2026-03-01 00:00:00,2026-03-01 00:00:00
          1,4,2026-03-10 00:00:00,2026-04-10 00:00:00
          1,5,2026-01-01 00:00:00,2026-03-31 00:00:00
          1,6,2026-03-31 00:00:01,2026-03-31 00:00:01
          2,7,2026-03-20 00:00:00,2026-03-20 00:00:00
      - {input: ref('stg_lake__events'), rows: []}
      - {input: ref('stg_lake__identities'), rows: []}
      - {input: ref('stg_lake__link_pages'), rows: []}
      - input: ref('stg_lake__parameters')
        rows: [{lookback_days: 30}]
    expect:
      format: csv
      rows: |
        link_id,first_touch,last_touch,linear_touch
        2,0.5,0,0.25
        3,0.5,0,0.25
        4,0,0,0.25
        5,0,1,0.25

  - name: a_path_keeps_reloads_skips_uncounted_views_and_orders_ties_by_url
    model: int_session_steps
    given:
      - input: ref('stg_lake__events')
        format: csv
        rows: |
          session_id,source_id,event,status,link_id,occurred_at
          s,ada,page_view,counted,1,2026-03-01 09:00:00
          s,ada,page_view,counted,1,2026-03-01 09:00:05
          s,ada,page_view,excluded,4,2026-03-01 09:00:30
          s,ada,page_view,counted,2,2026-03-01 09:01:00
          s,ada,page_view,counted,3,2026-03-01 09:01:00
          later,ada,page_view,counted,1,2026-03-02 09:00:00
          nobody,,page_view,counted,2,2026-03-01 09:00:00
      - input: ref('stg_lake__links')
        format: csv
        rows: |
          link_id,url
          1,a
          2,c
          3,b
          4,d
      - input: ref('stg_lake__identities')
        rows: [{source_id: ada, recipient_number: 1}]
      - input: ref('int_goals')
        format: csv
        rows: |
          recipient_number,session_id,reached_at
          1,from-the-shop,2026-03-02 09:20:00
      - input: ref('stg_lake__parameters')
        rows: [{session_idle_minutes: 30}]
    expect:
      format: csv
      rows: |
        previous_link_id,link_id,next_link_id,step,has_goal
        ,1,1,1,false
        1,1,3,2,false
        1,3,2,3,false
        3,2,,4,false
        ,1,,1,true
        ,2,,1,false

  # Segment 0 is `score(robotics) >= 1 and not goal(gift)`; segment 1 is `not goal(gift)`.
  - name: members_have_an_admitted_pattern_and_not_looks_at_everyone
    model: int_segment_members
    given:
      - {input: ref('int_profile_topics'), rows: []}
      - {input: ref('predicted_interest'), rows: []}
      - {input: ref('audience_ranks'), rows: []}
      - {input: ref('recipient_attributes'), rows: []}
      - input: ref('stg_lake__segment_conditions')
        format: csv
        rows: |
          segment_number,bit,kind,scheme,subject,threshold,since
          0,1,score,t,robotics,1,
          0,2,goal,,gift,,2026-03-01
          1,1,goal,,gift,,2026-03-01
      - input: ref('stg_lake__segment_patterns')
        rows: [{segment_number: 0, pattern: 1}, {segment_number: 1, pattern: 0}]
      - input: ref('recipient_interest')
        format: csv
        rows: |
          recipient_id,scheme,topic_id,score
          ada,t,robotics,1
          ben,t,robotics,2
          cy,t,robotics,0.9
      - input: ref('recipient_goals')
        format: csv
        rows: |
          recipient_id,goal,last_reached_at
          ada,gift,2026-02-28 23:59:59
          ben,gift,2026-03-01 00:00:00
      - input: ref('recipients')
        rows: [{recipient_id: ada}, {recipient_id: ben}, {recipient_id: cy}, {recipient_id: di}]
      - input: ref('stg_lake__identities')
        format: csv
        rows: |
          recipient_number,recipient_id
          1,ada
          2,ben
          3,cy
          4,di
          5,only rejected rows
      - {input: ref('campaign_recipients'), rows: []}
      - {input: ref('engagements'), rows: []}
    expect:
      format: csv
      rows: |
        segment_number,recipient_number
        0,1
        1,1
        1,3
        1,4

  - name: credits_roll_up_and_what_no_topic_earned_is_kept
    model: int_goal_credits
    given:
      - input: ref('int_goals')
        format: csv
        rows: |
          recipient_number,goal_number,goal,value
          1,1,gift,80
          2,1,gift,8
          ,1,gift,1
      - input: ref('int_touches')
        format: csv
        rows: |
          recipient_number,goal_number,tag_set_id,first_touch,last_touch,linear_touch
          1,1,10,1,0,0.5
          1,1,20,0,1,0.5
          2,1,,1,0,0.5
          2,1,20,0,1,0.5
      - input: ref('int_tag_set_topics')
        format: csv
        rows: |
          tag_set_id,scheme,topic_id,share
          10,t,research,0.5
          10,t,robotics,0.5
          10,t,arts,0.5
          20,t,research,1
      - input: ref('stg_lake__topics')
        format: csv
        rows: |
          scheme,topic_id,depth
          t,research,1
          t,robotics,2
          t,arts,1
      - {input: ref('stg_lake__links'), rows: []}
    expect:
      format: csv
      rows: |
        value,topic_id,share,first_touch,last_touch,linear_touch
        80,research,0.5,1,0,0.5
        80,robotics,0.5,1,0,0.5
        80,arts,0.5,1,0,0.5
        80,research,1,0,1,0.5
        8,,1,1,0,0.5
        8,research,1,0,1,0.5
        1,,1,1,1,1
