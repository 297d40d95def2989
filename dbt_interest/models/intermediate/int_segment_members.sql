with conditions as (
    select * from {{ ref('stg_lake__segment_conditions') }}
),

admitted as (
    select * from {{ ref('stg_lake__segment_patterns') }}
),

interest as (
    select * from {{ ref('recipient_interest') }}
),

recipients as (
    select * from {{ ref('recipients') }}
),

campaign_recipients as (
    select * from {{ ref('campaign_recipients') }}
),

engagements as (
    select * from {{ ref('engagements') }}
),

tag_set_topics as (
    select * from {{ ref('int_profile_topics') }}
),

predictions as (
    select * from {{ ref('predicted_interest') }}
),

audiences as (
    select * from {{ ref('audience_ranks') }}
),

attributes as (
    select * from {{ ref('recipient_attributes') }}
),

goals as (
    select * from {{ ref('recipient_goals') }}
),

identities as (
    select * from {{ ref('stg_lake__identities') }}
),

people as (
    select distinct
        identities.recipient_number,
        identities.recipient_id
    from identities
    inner join recipients on identities.recipient_id = recipients.recipient_id
),

windows as (
    select
        conditions.*,
        tag_set_topics.tag_set_id
    from conditions
    inner join tag_set_topics
        on
            conditions.scheme = tag_set_topics.scheme
            and conditions.subject = tag_set_topics.topic_id
    where conditions.kind = 'recent_engagements'
),

-- Text has no order, so its sign is 0 if it is equal and otherwise null.
attribute_signs as (
    select
        conditions.segment_number,
        conditions.bit,
        conditions.comparison,
        attributes.recipient_id,
        coalesce(
            sign(attributes.number - conditions.threshold),
            case
                when attributes.date < conditions.since then -1
                when attributes.date > conditions.since then 1
                when lower(attributes.value) = lower(conditions.value) then 0
            end
        ) as sign
    from attributes
    inner join conditions on attributes.attribute = conditions.subject
    where conditions.kind = 'attribute'
),

met as (
    select
        conditions.segment_number,
        conditions.bit,
        interest.recipient_id
    from interest
    inner join conditions
        on interest.scheme = conditions.scheme and interest.topic_id = conditions.subject
    where
        case conditions.kind
            when 'affinity' then interest.affinity >= conditions.threshold
            when 'score' then interest.score >= conditions.threshold
            when 'engagements' then interest.engagements >= conditions.threshold
            when 'rank' then interest.rank <= conditions.threshold
            when 'arrived' then interest.is_arrival
            when 'engaged' then interest.last_engaged_at >= conditions.since
            else interest.trend = conditions.kind
        end

    union all

    select
        windows.segment_number,
        windows.bit,
        engagements.recipient_id
    from engagements
    inner join windows on engagements.tag_set_id = windows.tag_set_id
    where engagements.engaged_at >= windows.since
    group by windows.segment_number, windows.bit, windows.threshold, engagements.recipient_id
    having count(*) >= windows.threshold

    union all

    select
        conditions.segment_number,
        conditions.bit,
        predictions.recipient_id
    from predictions
    inner join conditions
        on predictions.scheme = conditions.scheme and predictions.topic_id = conditions.subject
    where conditions.kind = 'predicted' and predictions.lift >= conditions.threshold

    union all

    select
        conditions.segment_number,
        conditions.bit,
        audiences.recipient_id
    from audiences
    inner join conditions on audiences.campaign_key = conditions.subject
    where conditions.kind = 'audience' and audiences.rank <= conditions.threshold

    union all

    select
        segment_number,
        bit,
        recipient_id
    from attribute_signs
    where
        case comparison
            when '=' then sign = 0
            when '!=' then sign is distinct from 0
            when '<' then sign < 0
            when '<=' then sign <= 0
            when '>' then sign > 0
            when '>=' then sign >= 0
            else true
        end

    union all

    select
        conditions.segment_number,
        conditions.bit,
        recipients.recipient_id
    from recipients
    inner join conditions on recipients.last_engaged_at >= conditions.since
    where conditions.kind = 'engaged' and conditions.subject is null

    union all

    select
        conditions.segment_number,
        conditions.bit,
        recipients.recipient_id
    from recipients
    cross join conditions
    where conditions.kind = 'contactable' and recipients.is_contactable

    union all

    select
        conditions.segment_number,
        conditions.bit,
        campaign_recipients.recipient_id
    from campaign_recipients
    inner join conditions on campaign_recipients.campaign_key = conditions.subject
    where conditions.kind = 'sent'

    union all

    select
        conditions.segment_number,
        conditions.bit,
        engagements.recipient_id
    -- Read afresh, since DuckDB would copy all of a CTE that is used twice.
    from {{ ref('engagements') }} as engagements
    inner join conditions on engagements.campaign_key = conditions.subject
    where conditions.kind = 'clicked'

    union all

    select
        conditions.segment_number,
        conditions.bit,
        goals.recipient_id
    from goals
    inner join conditions on goals.last_reached_at >= conditions.since
    where conditions.kind = 'goal' and goals.goal = coalesce(conditions.subject, goals.goal)
),

-- Only a rule that admits people who meet none of its conditions has to look at everyone.
candidates as (
    select
        met.segment_number,
        met.bit,
        people.recipient_number
    from met
    inner join people on met.recipient_id = people.recipient_id

    union all

    select
        admitted.segment_number,
        0 as bit,
        people.recipient_number
    from people
    cross join admitted
    where admitted.pattern = 0
),

patterns as (
    select
        segment_number,
        recipient_number,
        bit_or(bit) as pattern
    from candidates
    group by segment_number, recipient_number
)

select
    patterns.segment_number,
    patterns.recipient_number
from patterns
inner join admitted
    on patterns.segment_number = admitted.segment_number and patterns.pattern = admitted.pattern
