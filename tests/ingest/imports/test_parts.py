import pytest

from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.consent.campaign_unsubscribes import read_unsubscribes
from tagging_platform.ingest.imports.importer import import_file
from tests.logs import load, write

PART = """campaign,recipient,url,time,event
May,ada@example.org,https://example.edu/a,2026-05-01T09:00:00Z,click
April,ben@example.org,,2026-05-01T09:01:00Z,unsubscribe
,cy@example.org,,2026-05-01T09:02:00Z,unsubscribe
"""


def test_in_a_part_of_a_stream_an_unsubscribe_is_not_filed_with_its_neighbours(home):
    load(home, PART, is_part=True)

    keys = read_unsubscribes(home)["campaign_key"]

    assert sorted(key.rpartition("-")[0] for key in keys) == ["april", "subscription-changes"]


def test_what_is_written_alongside_shares_the_imports_transaction(home):
    def fail(_connection):
        raise KeyError

    with pytest.raises(KeyError):
        import_file(home, write(home.inbox, PART), ImportOptions(), fail)

    assert list_imports(home.state).is_empty()
