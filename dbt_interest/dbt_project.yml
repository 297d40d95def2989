name: dbt_interest
config-version: 2
profile: dbt_interest
require-dbt-version: [">=1.11.0", "<1.12.0"]

flags:
  send_anonymous_usage_stats: false
  # Dagster keeps each result and error, and a file of them would only grow.
  log_level_file: none

# Only the marts go to the file that is published. A table that was dropped from it would stay in
# its free blocks, with the engagements on sensitive pages. Spark ignores `database`.
models:
  dbt_interest:
    # For Spark alone. Left unsaid, it is taken to be Delta when constraints are added.
    +file_format: "{{ var('file_format', 'parquet') }}"
    staging:
      +database: working
      +schema: staging
      +materialized: view
    intermediate:
      +database: working
      +schema: intermediate
      +materialized: table
    # Table functions, which only DuckDB has.
    overviews:
      +enabled: "{{ target.type == 'duckdb' }}"
      +materialized: table_function
      +parameters: "first_day := null, last_day := null, goal := null"
    marts:
      +materialized: table
      +contract: {enforced: true}
      +persist_docs: {relation: true, columns: true}
