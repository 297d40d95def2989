unit_tests:
  - name: affinity_counts_per_link_sent_and_shrinks_most_where_clicks_are_few
    model: recipient_interest
    given:
      - input: ref('int_recipient_offers')
        format: csv
        rows: |
          recipient_number,topic_number,decayed_takes,decayed_offers
          1,7,9,16
          2,7,4,12
          2,8,1,1
      - input: ref('int_decayed_exposures')
        format: csv
        rows: |
          recipient_number,takes,offers,decay
          1,9,16,1
          2,10,40,0.5
      - input: ref('int_take_rate')
        rows: [{rate: 0.25}]
      - input: ref('int_recipient_trends')
        rows: [{recipient_number: 2, topic_number: 8, trend: rising}]
      - input: ref('int_takes')
        format: csv
        rows: |
          recipient_number,engagement_number,tag_set_id
          2,1,
          2,2,20
          2,3,10
      - input: ref('int_profile_topics')
        format: csv
        rows: |
          tag_set_id,scheme,topic_number,is_primary
          10,t,7,true
          20,t,7,false
          20,t,8,true
      - input: ref('int_recipient_ids')
        rows: [{recipient_number: 1, recipient_id: ada}, {recipient_number: 2, recipient_id: ben}]
      - input: ref('stg_lake__topics')
        format: csv
        rows: |
          topic_number,scheme,topic_id,depth
          7,t,robotics,1
          8,t,music,1
      - input: ref('stg_lake__parameters')
        rows: [{affinity_prior_links: 4}]
    # Ada's usual rate is (9 + 1) / (16 + 4), and her prior is the least allowed: (9 + 1) / (16 + 4).
    # Ben's is 1/4, so his priors are 20/5 and 20/2 links: (4 + 0.5) / 16 and (1 + 1.25) / 11.
    expect:
      format: csv
      rows: |
        recipient_id,topic_id,affinity,rank,is_arrival,trend
        ada,robotics,0.5,1,false,
        ben,robotics,0.28125,1,false,
        ben,music,0.204545454545,2,true,rising

  - name: lift_is_among_all_converters_and_significance_needs_support
    model: topic_synergy
    given:
      - input: ref('int_topic_pairs')
        format: csv
        rows: |
          number_a,number_b,reading_band,has_converted,read_a,read_b,read_both
          1,2,2,true,1,1,1
          1,2,3,true,1,1,1
          1,2,3,false,50,50,40
          1,3,2,true,2,4,1
          2,3,2,true,2,4,0
      - input: ref('int_synergy_evidence')
        format: csv
        rows: |
          number_a,number_b,chose_both,z
          1,2,42,2.5
          1,3,9,9
          2,3,9,0
      - input: ref('int_goals')
        format: csv
        rows: |
          recipient_number
          1
          1
          2
          3
          4
          5
          6
          7
          8
      - input: ref('stg_lake__topics')
        format: csv
        rows: |
          topic_number,topic_id
          1,a
          2,b
          3,c
      - input: ref('stg_lake__parameters')
        rows: [{synergy_min_support: 2, synergy_false_discovery_rate: 0.05}]
    # Of 8 converters: (2/8) / (2/8 x 2/8) and (1/8) / (2/8 x 4/8). z = 2.5 is p = 0.0124, x 3 pairs.
    expect:
      format: csv
      rows: |
        topic_a,topic_b,shared_conversions,lift,is_significant
        a,b,2,4,true
        a,c,1,1,false

  - name: a_conversion_counts_once_for_a_topic_however_many_pages_had_it
    model: goal_days
    given:
      - input: ref('int_goals')
        format: csv
        rows: |
          recipient_number,goal_number,goal,value,reached_at
          1,1,gift,80,2026-03-01 09:00:00
          2,1,gift,8,2026-03-01 10:00:00
      - input: ref('int_goal_credits')
        format: csv
        rows: |
          recipient_number,goal_number,goal,value,reached_on,scheme,topic_id,share,first_touch,linear_touch
          1,1,gift,80,2026-03-01,t,research,0.5,1,0.5
          1,1,gift,80,2026-03-01,t,arts,0.5,1,0.5
          1,1,gift,80,2026-03-01,t,research,1,0,0.5
          2,1,gift,8,2026-03-01,t,,1,1,1
    expect:
      format: csv
      rows: |
        scheme,topic_id,influenced,first_touch,linear_touch,linear_touch_value
        t,research,1,0.5,0.75,60
        t,arts,1,0.5,0.25,20
        t,,1,1,1,8
        ,,2,2,2,88

  - name: transitions_have_nulls_at_entry_and_exit
    model: page_transitions
    given:
      - input: ref('int_session_steps')
        format: csv
        rows: |
          previous_link_id,link_id,next_link_id
          ,1,2
          1,2,
          ,1,
      - input: ref('stg_lake__links')
        rows: [{link_id: 1, url: a}, {link_id: 2, url: b}]
    expect:
      format: csv
      rows: |
        from_url,to_url,transitions
        ,a,2
        a,b,1
        a,,1
        b,,1

  - name: audiences_are_shares_of_both_sides_and_hide_small_cells
    model: topic_audiences
    given:
      - input: ref('int_segment_members')
        format: csv
        rows: |
          segment_number,recipient_number
          0,1
          0,2
          0,3
          0,4
      - input: ref('int_recipient_offers')
        format: csv
        rows: |
          recipient_number,topic_number
          1,7
          2,7
          5,7
          6,7
          7,7
          1,8
      - input: ref('stg_lake__segments')
        rows: [{segment_number: 0, segment_id: keen, name: Keen}]
      - input: ref('stg_lake__topics')
        rows: [{topic_number: 7, topic_id: robotics}, {topic_number: 8, topic_id: music}]
      - input: ref('stg_lake__parameters')
        rows: [{min_cell_size: 2}]
    expect:
      rows:
        - {topic_id: robotics, segment: Keen, people: 2, share_of_segment: 0.5, share_of_topic: 0.4}
