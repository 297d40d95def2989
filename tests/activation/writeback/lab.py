"""A home with one segment synced to an imitated platform. The segment's members are dictated."""

import duckdb
import polars as pl

from tagging_platform.activation.writeback.removal import remove_from_synced_lists
from tagging_platform.activation.writeback.sync_run import SyncOptions, run_sync
from tagging_platform.activation.writeback.sync_store import add_sync, find_sync
from tagging_platform.core import clock
from tagging_platform.core.atomic_files import replacing
from tagging_platform.ingest.suppression.privacy_requests import record_requests
from tagging_platform.ingest.suppression.suppression_hashes import ERASURE
from tagging_platform.marts.freshness import (
    inputs_fingerprint,
    published_database,
    write_stamps,
)
from tagging_platform.marts.segments.catalogue import find_segment
from tagging_platform.marts.segments.segment_store import create_segment
from tagging_platform.marts.segments.syntax import format_rule, parse_rule
from tagging_platform.marts.sql_quoting import literal

SEGMENT = "keen-readers"


def people(first, last):
    return [f"person{number}@example.org" for number in range(first, last)]


def settings_for(platform):
    prefix = f"writeback__{platform.name.replace('-', '_')}"
    return {f"{prefix}_{key}": value for key, value in platform.settings.items()}


class Lab:
    def __init__(self, home, platform):
        self.home, self.platform = home, platform
        create_segment(home, "Keen: <readers>", parse_rule("engaged()"), "test")
        add_sync(home, SEGMENT, platform.name, "test", follows=False)

    @property
    def sync(self):
        return find_sync(self.home, SEGMENT, self.platform.name)

    def publish(self, addresses, tables=""):
        """Up-to-date marts in which the segment has these members, and any other `tables`."""
        segment = find_segment(self.home, SEGMENT)
        members = pl.DataFrame({"email": addresses}, {"email": pl.String})
        members.write_parquet(file := self.home.cache / "members.parquet")
        with replacing(published_database(self.home)) as draft:
            draft.unlink(missing_ok=True)
            with duckdb.connect(draft) as marts:
                marts.execute(
                    f"""create table recipients as
                        select md5(email) as recipient_id, email from {literal(file)};
                    create table segment_members as
                        select '{SEGMENT}' as segment_id, recipient_id from recipients;
                    create table recipient_goals (goal text);
                    create table segments as select
                        '{SEGMENT}' as segment_id, ? as rule, ? as problem,
                        count(*) as people, count(*) as people_with_address from recipients""",
                    [format_rule(segment.rule), segment.problem],
                )
                marts.execute(tables)
        write_stamps(self.home.marts, inputs_fingerprint(self.home), clock.now())

    def run(self, members=None, **options):
        if members is not None:
            self.publish(members)
        self.outcome = run_sync(self.home, self.sync, "test", SyncOptions(**options))
        return self.outcome.run

    def erase(self, *addresses):
        """Records the requests and sweeps the lists, which is the part that reaches a platform."""
        record_requests(self.home, ERASURE, addresses, "test")
        return remove_from_synced_lists(self.home)

    def start_with(self, size):
        """A list of so many, on a platform that knows twice as many."""
        self.platform.enrol(*people(0, 2 * size))
        assert self.run(people(0, size)).counts.added == size

    def stored_bytes(self):
        return b"".join(file.read_bytes() for file in self.home.path.glob("state.db*"))
