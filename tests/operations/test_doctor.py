import pytest

from tagging_platform.operations import alerts
from tests.pipeline import records
from tests.web import Site

pytestmark = pytest.mark.slow


def findings(result):
    return {each["service"]: each for each in records(result.stdout)}


def test_a_laptop_needs_nothing_mended(tagging):
    result = tagging("doctor", "--format", "jsonl")

    assert result.exit_code == 0
    assert list(findings(result)) == [
        "home",
        "state",
        "lake",
        "state and lake",
        "inbox",
        "browser",
        "embedder",
    ]


def test_a_source_is_tested(tagging, tmp_path):
    (database := tmp_path / "crm.db").touch()
    query = ("--query", "select 1 as id where 0", "--cursor", "id")
    tagging("sources", "add", "sql", "crm", "--url", f"sqlite:///{database}", *query)
    database.unlink()

    result = tagging("doctor", "--format", "jsonl")

    assert findings(result)["source crm"]["status"] == "failed"


def test_each_broken_service_is_named_with_its_mending_and_no_secret(tagging, monkeypatch):
    monkeypatch.setattr(alerts, "WAITS_S", (0,))
    with Site() as site:
        site.add("/v1/models", status=401)
        broken = {
            "TAGGING_STATE__URL": f"postgresql://me:hunter2@{site.address}/state",
            "TAGGING_PUBLISH__POSTGRES_URL": f"postgresql://me:hunter2@{site.address}/marts",
            "TAGGING_CLICKHOUSE__URL": f"http://me:hunter2@{site.address}",
            "TAGGING_ALERTS__WEBHOOK_URL": site.url("/hunter2"),
            "TAGGING_MODEL__PROVIDER": "openai",
            "OPENAI_BASE_URL": site.url("/v1"),
            "OPENAI_API_KEY": "hunter2",
        }
        for name, value in broken.items():
            monkeypatch.setenv(name, value + "?connect_timeout=2" * value.startswith("postgres"))

        result = tagging("doctor", "--format", "jsonl")

    failed = {name: each for name, each in findings(result).items() if each["status"] == "failed"}
    assert result.exit_code == 1
    assert list(failed) == [
        "state",
        "state and lake",
        "inbox",
        "model",
        "clickhouse",
        "postgres marts",
        "alerts",
    ]
    assert failed["model"]["detail"] == "The server refused the key."
    assert "clickhouse.url" in failed["clickhouse"]["mend"]
    assert "hunter2" not in result.output


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("WORKERS__BROKER_URL", "redis://127.0.0.1", "needs a PostgreSQL state.url and an S3"),
        ("WORKERS__BROKER_URL", "amqp://127.0.0.1", "must start with redis://"),
        ("CLICKHOUSE__URL", "http://127.0.0.1", "needs a PostgreSQL state.url"),
        ("CLICKHOUSE__PUBLISH", "true", "needs clickhouse.url"),
        ("PUBLISH__POSTGRES_SCHEMA", "a; drop", "publish.postgres_schema"),
    ],
)
def test_settings_that_cannot_work_are_refused(tagging, monkeypatch, name, value, cause):
    monkeypatch.delenv("TAGGING_STATE__URL", raising=False)
    monkeypatch.setenv(f"TAGGING_{name}", value)

    result = tagging("doctor")

    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr
