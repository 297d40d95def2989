{#
    Tables and views for DuckDB, each in one statement.

    dbt's own build beside the old relation and swap the two, for the sake of its readers. A build
    here has none, and in a small home those steps cost more than the models' queries. Where this
    project is a package, as under `tagging dbt`, dbt uses its own.
#}
{% materialization table, adapter='duckdb' %}
    {% set relation = this.incorporate(type='table') %}
    {% if 'incremental' in model.tags %}
        {% do build_in_place(relation, replace_stale_topics(relation, compiled_code), drop=false) %}
    {% elif 'by_person' in model.tags %}
        {% do build_in_place(relation, add_batch(relation, compiled_code), drop=false) %}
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
