{#
    Tables and views for DuckDB, each in one statement.

    dbt's own build beside the old relation and swap the two, for the sake of its readers. A build
    here has none, and in a small home those steps cost more than the models' queries. Where this
    project is a package, as under `tagging dbt`, dbt uses its own.
#}
{% materialization table, adapter='duckdb' %}
    {% set relation = this.incorporate(type='table') %}
    {% if 'incremental' in model.tags or 'by_person' in model.tags %}
        {% do build_in_place(relation, replace_rows(relation, compiled_code), drop=false) %}
    {% else %}
        {% do build_in_place(relation, create_table_as(false, relation, compiled_code)) %}
    {% endif %}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{% materialization view, adapter='duckdb' %}
    {% set relation = this.incorporate(type='view') %}
    {% do build_in_place(relation, create_view_as(relation, compiled_code)) %}
    {{ return({'relations': [relation]}) }}
{% endmaterialization %}

{#
    Adds one batch of people's rows on the stale topics. The first batch deletes their old rows.
    The statement is the same in every build, and finds the topics in the build's own database.
#}
{% macro replace_rows(relation, query) %}
    {% set is_stale -%}
        ({% for column in model.config.meta.get('topic_columns', ['topic_number']) -%}
            {{ is_stale_topic(column) if 'incremental' in model.tags else 'true' }}
            {{- '' if loop.last else ' or ' }}
        {%- endfor %})
    {%- endset %}
    set variable stale_topics = (
        select topic_numbers from lake.stale_topics where model = '{{ relation.identifier }}'
    );
    {% if config.get('contract').enforced %}
        {{ get_assert_columns_equivalent(query) }}
        create table if not exists {{ relation }} {{ get_table_columns_and_constraints() }};
    {% else %}
        create table if not exists {{ relation }} as select * from ({{ query }}) limit 0;
    {% endif %}
    delete from {{ relation }} where {{ is_first_batch() }} and {{ is_stale }};
    insert into {{ relation }} by name select * from ({{ query }}) where {{ is_stale }};
    reset variable stale_topics;
{% endmacro %}

{% macro build_in_place(relation, create, drop=true) %}
    {{ run_hooks(pre_hooks) }}
    {% call statement('main') %}
        {% if drop %}drop {{ relation.type }} if exists {{ relation }};{% endif %}
        {{ create }}
        {% if config.persist_relation_docs() %}
            {{ alter_relation_comment(relation, model.description) }}
        {% endif %}
        {% for name, column in model.columns.items() if config.persist_column_docs() %}
            comment on column {{ relation }}.{{ adapter.quote(name) }}
                is {{ duckdb_escape_comment(column.description) }};
        {% endfor %}
    {% endcall %}
    {{ run_hooks(post_hooks) }}
    {% do adapter.commit() %}
{% endmacro %}
