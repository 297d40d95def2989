"""Settings for workers, for other stores of the marts, and for alerts. All are off by default."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr

from tagging_platform.core.settings.section import Section
from tagging_platform.core.settings.webhook_fields import WebAddress, WebhookSecret

_NAME = r"^[a-z_][a-z0-9_]{0,62}$"


def _need_redis(url: SecretStr) -> SecretStr:
    if urlsplit(url.get_secret_value()).scheme not in ("redis", "rediss"):
        raise ValueError("it must start with redis:// or rediss://")
    return url


class WorkersSettings(Section):
    """How the stages are spread over machines."""

    broker_url: Annotated[SecretStr, AfterValidator(_need_redis)] | None = None
    """`redis://host:6379/0`, through which workers take steps. Unset: a run does its own."""
    links_per_share: int = Field(50, ge=1)
    """A stage takes one more worker for each so many links that wait."""
    redeliver_after_s: int = Field(900, ge=1)
    """Seconds after which an unfinished step is offered again, in case its worker has died."""


class ClickHouseSettings(Section):
    """The ClickHouse that follows topics and page scores."""

    url: WebAddress | None = None
    """Its HTTP interface, such as `https://user:password@host:8443`. Unset: nothing is synced."""
    database: str = Field("interest", pattern=_NAME)
    """The database in which the platform keeps its tables. It is made if it is missing."""
    publish: bool = False
    """Whether the events and the marts are published there too."""
    timeout_s: float = Field(300, gt=0, allow_inf_nan=False)
    """Seconds to wait for the answer to one statement."""


class PublishSettings(Section):
    """Where else the marts go after each build."""

    marts: tuple[str, ...] = ()
    """The marts to publish elsewhere. Empty: all but `filter_*`."""
    postgres_url: SecretStr | None = None
    """A PostgreSQL database for BI tools, as a SQLAlchemy URL."""
    postgres_schema: str = Field("marts", pattern=_NAME)
    """The schema in it. It is made if it is missing."""
    delta_url: str | None = Field(None, pattern=r"^(/|(s3|abfss)://[^/]+)")
    """Where Delta tables go: an absolute path, `s3://bucket/prefix` or `abfss://...`."""
    delta_options: dict[str, SecretStr] = Field(default_factory=dict)
    """Storage options for delta-rs, such as `azure_storage_client_id`."""
    delta_sources: bool = False
    """Whether dbt's sources are written too, as `lake_*`, so that Spark can build the project."""
    delta_keep_hours: int = Field(24, ge=0)
    """Hours for which old versions stay readable. An erasure or expiry removes them at once."""


class AlertsSettings(Section):
    """Who is told when something goes wrong."""

    webhook_url: WebAddress | None = None
    """Where a failed run or a rise in dead letters is posted."""
    webhook_secret: WebhookSecret | None = None
    """Signs each post: `whsec_`, then 24 to 64 random bytes in base64. Unset: none is signed."""
    dead_letter_rise: int = Field(10, ge=1)
    """How many more dead letters than at the last alert, or at the lowest since, make one."""
