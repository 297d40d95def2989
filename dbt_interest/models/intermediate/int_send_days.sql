select
    campaign_number,
    emailed_on,
    count(*) as people
from {{ ref('int_sends') }}
group by campaign_number, emailed_on
