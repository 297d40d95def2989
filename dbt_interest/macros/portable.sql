{# All the SQL that differs between DuckDB and Spark. #}

{# The seconds from `earlier` to `later`, with their fraction. #}
{% macro seconds_between(earlier, later) %}
    {{ return(adapter.dispatch('seconds_between', 'dbt_interest')(earlier, later)) }}
{% endmacro %}

{% macro duckdb__seconds_between(earlier, later) -%}
    ((epoch_us({{ later }}) - epoch_us({{ earlier }})) / 1e6)
{%- endmacro %}

{% macro spark__seconds_between(earlier, later) -%}
    ((unix_micros({{ later }}) - unix_micros({{ earlier }})) / 1e6)
{%- endmacro %}

{# A number that tells apart one person's sessions, since text is slow to group by and to store. #}
{% macro session_hash(session_id) -%}
    {%- set hash = 'hash' if target.type == 'duckdb' else 'xxhash64' -%}
    case when {{ session_id }} is not null then {{ hash }}({{ session_id }}) end
{%- endmacro %}

{# How a published view names a mart. A DuckDB file may be attached under any name. #}
{% macro beside(relation) %}
    {{ return(adapter.dispatch('beside', 'dbt_interest')(relation)) }}
{% endmacro %}

{% macro duckdb__beside(relation) -%}
    {{ relation if relation is string else relation.include(database=false, schema=false) }}
{%- endmacro %}

{% macro spark__beside(relation) -%}
    {{ relation }}
{%- endmacro %}
