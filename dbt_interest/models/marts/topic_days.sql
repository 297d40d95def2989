with reading as (
    select * from {{ ref('int_page_days') }}
),

tag_set_topics as (
    select * from {{ ref('int_tag_set_topics') }}
),

topics as (
    select * from {{ ref('stg_lake__topics') }}
),

topic_reading as (
    select
        reading.*,
        tag_set_topics.topic_number,
        tag_set_topics.share
    from reading
    inner join tag_set_topics on reading.tag_set_id = tag_set_topics.tag_set_id
),

days as (
    {{ days('topic_reading', ref('int_campaign_topics'), ref('int_send_days'), 'topic_number') }}
)

select
    topics.scheme,
    topics.topic_id,
    days.day,
    days.engagements,
    days.clicks,
    days.page_views,
    days.pages_alongside,
    days.links_sent,
    days.links_clicked,
    days.conversions,
    days.conversion_value
from days
inner join topics on days.topic_number = topics.topic_number
