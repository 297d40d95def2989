{#
    A model is tagged `by_person` if its rows on a person depend on nobody else's rows in the
    parents that it filters with `is_in_batch()`. A large home then builds it a batch of people at a
    time, so that its joins and groupings stay in memory. marts/build/batches.py makes the batches.
#}

{# Whether the row's `recipient_number` is in this batch. Where there are none, every row is. #}
{% macro is_in_batch() -%}
    {%- if target.type == 'duckdb' -%}
        recipient_number between coalesce(getvariable('first_recipient'), 0)
        and coalesce(getvariable('last_recipient'), 2147483647)
    {%- else -%}
        true
    {%- endif -%}
{%- endmacro %}

{% macro is_first_batch() -%}
    coalesce(getvariable('first_recipient'), 0) = 0
{%- endmacro %}
