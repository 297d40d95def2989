models:
  - name: overview_of
    description: >
      The table function behind the other two. It takes the names of the tables of days and of
      reach, for all goals and for each, and gives one row per `subject`.
  - name: topic_overview
    description: >
      A table function, `topic_overview(first_day, last_day, goal)`: one row per topic, with its
      Impact, Engagement and Conversion measures over those days.
  - name: page_overview
    description: The same for each page, as `page_overview(first_day, last_day, goal)`.
