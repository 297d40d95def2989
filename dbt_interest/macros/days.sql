{#
    The measures that add up, for each subject and day.

    `reading` has the rows of int_page_days under each subject, with its `share` of their credit.
    `offers` has the `links` on each subject in each campaign.
#}
{% macro days(reading, offers, send_days, subject) -%}
    select
        {{ subject }},
        day,
        cast(coalesce(engaged.engagements, 0) as bigint) as engagements,
        cast(coalesce(engaged.clicks, 0) as bigint) as clicks,
        cast(coalesce(engaged.page_views, 0) as bigint) as page_views,
        cast(coalesce(engaged.pages_alongside, 0) as bigint) as pages_alongside,
        cast(coalesce(sent.links_sent, 0) as bigint) as links_sent,
        cast(coalesce(engaged.links_clicked, 0) as bigint) as links_clicked,
        coalesce(engaged.conversions, 0) as conversions,
        coalesce(engaged.conversion_value, 0) as conversion_value
    from (
        select
            {{ subject }},
            day,
            sum(engagements) as engagements,
            sum(clicks) as clicks,
            sum(page_views) as page_views,
            sum(pages_alongside) as pages_alongside,
            sum(links_clicked) as links_clicked,
            sum(conversions * share) as conversions,
            sum(conversion_value * share) as conversion_value
        from {{ reading }}
        group by {{ subject }}, day
    ) as engaged
    full join (
        select
            offered.{{ subject }},
            audiences.emailed_on as day,
            sum(audiences.people * offered.links) as links_sent
        from {{ send_days }} as audiences
        inner join {{ offers }} as offered on audiences.campaign_number = offered.campaign_number
        where audiences.emailed_on is not null
        group by offered.{{ subject }}, audiences.emailed_on
    ) as sent using ({{ subject }}, day)
{%- endmacro %}
