import pytest
import sqlalchemy as sa

from tagging_platform.core.errors import FieldError, InputError
from tagging_platform.ingest.attributes.attribute_store import remove_attribute
from tagging_platform.ingest.sources.source_setup import remove_source
from tagging_platform.storage.state.partitions import campaign_keys
from tests.ingest.sources.tables import Database, SqlSourceTests, pull


@pytest.fixture
def database(tmp_path):
    url = f"sqlite:///{tmp_path}/our warehouse.db"
    engine = sa.create_engine(url)
    yield Database(url, engine)
    engine.dispose()


class TestOnSqlite(SqlSourceTests):
    pass


def test_rows_that_name_no_campaign_share_one_across_pulls(home, database):
    database.connect(home, query="select id, email, url, clicked_at from clicks")
    for number in (1, 2):
        database.click(number, 1)
        pull(home)

    assert len(campaign_keys(home.state)) == 1


def test_an_attribute_cannot_be_removed_while_a_source_would_refill_it_in_part(home, database):
    database.click(1, 1)
    query = 'select id, email, campaign as "Donor Tier", day from clicks'
    database.connect(home, query=query, attributes=["Donor Tier,day"])
    pull(home)

    with pytest.raises(InputError, match="The source our-warehouse keeps donor_tier"):
        remove_attribute(home, "donor_tier")

    remove_source(home, "our-warehouse")
    assert remove_attribute(home, "donor_tier") == "donor_tier"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("host=db password=hunter2", "not a SQLAlchemy URL"),
        ("nosuch://me:hunter2@127.0.0.1/db", "No SQLAlchemy driver for nosuch"),
        ("sqlite:///missing.db", "full path of a SQLite file"),
        ("sqlite:///{home}/state.db", "the platform's own database"),
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(home, database, url, cause):
    database.url = url.format(home=home.path)
    home.state.revision()

    with pytest.raises(FieldError, match=cause) as refusal:
        database.connect(home)

    assert "hunter2" not in str(refusal.value)


def test_the_commands_connect_pull_list_and_remove(database, tagging):
    database.click(1, 1)
    given = ("--url", database.url, "--query", "select * from clicks", "--cursor", "id")
    assert "Name their time zone" in tagging("sources", "add", "sql", "crm", *given).stderr
    assert tagging("sources", "add", "sql", "crm", *given, "--timezone", "utc").exit_code == 0
    assert "already a source" in tagging("sources", "add", "sql", "crm", *given).stderr

    assert "crm: 1 new row." in tagging("sources", "pull").stderr
    assert "crm,sql,fresh,1," in tagging("sources", "list", "--format", "csv").stdout

    tagging("sources", "pause", "crm")
    assert "no source to pull" in tagging("sources", "pull").stderr
    assert tagging("sources", "remove", "crm").exit_code == 0
    assert tagging("sources", "pull", "crm").exit_code == 2
