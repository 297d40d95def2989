{#
    A model is tagged `by_topic` if its rows on one topic depend only on that topic's rows in its
    `by_topic` parents, and on the whole of its other parents. If it is also tagged `incremental`, a
    build replaces only the topics whose pages changed. marts/build/reuse.py works out which.

    A row on several topics is replaced if any of them changed. Its model lists their columns in
    `meta.topic_columns`.
#}

{# Whether this build needs the row's topic. Anywhere else, every row is needed. #}
{% macro is_stale_topic(column='topic_number') -%}
    {%- if target.type == 'duckdb' -%}
        coalesce(list_contains(cast(getvariable('stale_topics') as int[]), {{ column }}), true)
    {%- else -%}
        true
    {%- endif -%}
{%- endmacro %}
