"""A large mart's Parquet file is written from enums, and is the same to its readers."""

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tagging_platform.marts.build.parquet_files import write_parquet

MARTS = """
    create table engagements as select
        'p' || n as recipient_id,
        'https://example.edu/' || n as url,
        ['Ada''s', 'ada''s', '', null, 'É'][n % 5 + 1] as campaign_key,
        null::text as trend,
        n % 3 as tag_set_id
    from range(100000) as numbers (n);
    create table page_topics as from (values (0, 'b'), (1, 'a')) as topics (tag_set_id, topic_id);
    create view interest_evidence as from engagements inner join page_topics using (tag_set_id);
"""


@pytest.mark.parametrize("mart", ["engagements", "interest_evidence"])
def test_the_file_holds_the_same_text_and_the_database_is_left_as_it_was(tmp_path, mart):
    with duckdb.connect(tmp_path / "interest.duckdb") as marts:
        marts.execute(MARTS)
        marts.sql(f"from {mart}").write_parquet(str(tmp_path / "plain.parquet"))
        before = marts.execute("show all tables").fetchall()

        write_parquet(marts, mart, tmp_path / "mart.parquet")

    with duckdb.connect(tmp_path / "interest.duckdb") as marts:
        assert marts.execute("show all tables").fetchall() == before
    written, plain = (pl.scan_parquet(tmp_path / f"{name}.parquet") for name in ("mart", "plain"))
    # A filter is answered from the file's statistics too.
    for rows in (pl.lit(value=True), pl.col("campaign_key") == "É", pl.col("campaign_key") == ""):
        assert_frame_equal(written.filter(rows), plain.filter(rows), check_row_order=False)
