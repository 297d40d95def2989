-- An engagement's tags come from its tag set, so only its first row is needed.
{% for relation, is_withheld in [
    (source('lake', 'interest_matrix'), 'false'), (ref('stg_lake__withheld_engagements'), 'true')
] %}
    select
        campaigns.campaign_number,
        matrix.source_id,
        {{ session_hash('matrix.session_id') }} as session_hash,
        matrix.link_id,
        cast(matrix.first_engaged_at as timestamp) as first_engaged_at,
        cast(matrix.engaged_at as timestamp) as engaged_at,
        matrix.hits,
        matrix.tag_set_id,
        {{ is_withheld }} as is_withheld
    from {{ relation }} as matrix
    inner join {{ ref('stg_lake__campaigns') }} as campaigns
        on matrix.campaign_key = campaigns.campaign_key
    where matrix.tag_number = 1
    {% if not loop.last %}union all{% endif %}
{% endfor %}
