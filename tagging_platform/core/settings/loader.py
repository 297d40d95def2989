"""Reads the settings, and explains what is wrong with them."""

import difflib
import io
import os
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError, model_validator
from pydantic_core import ErrorDetails
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    SettingsError,
)

from tagging_platform.core.errors import FileError, InputError, cause_of
from tagging_platform.core.files.encoding import detect_encoding
from tagging_platform.core.settings.crawl import CrawlSettings
from tagging_platform.core.settings.discovery import DiscoverySettings
from tagging_platform.core.settings.infrastructure import (
    AlertsSettings,
    ClickHouseSettings,
    PublishSettings,
    WorkersSettings,
)
from tagging_platform.core.settings.ingest import IngestSettings
from tagging_platform.core.settings.insights import AgentsSettings, InsightsSettings
from tagging_platform.core.settings.platform import (
    InterestSettings,
    LakeSettings,
    MartsSettings,
    ServeSettings,
    StateSettings,
)
from tagging_platform.core.settings.privacy import PrivacySettings
from tagging_platform.core.settings.tagging import ModelSettings, TaggingSettings
from tagging_platform.core.settings.writeback import WritebackSettings

_PREFIX = "TAGGING_"


class Settings(BaseSettings):
    """Every setting, by section."""

    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_nested_delimiter="__", extra="forbid", frozen=True
    )

    ingest: IngestSettings = IngestSettings()
    crawl: CrawlSettings = CrawlSettings()
    model: ModelSettings = ModelSettings()
    tagging: TaggingSettings = TaggingSettings()
    discovery: DiscoverySettings = DiscoverySettings()
    interest: InterestSettings = InterestSettings()
    marts: MartsSettings = MartsSettings()
    privacy: PrivacySettings = PrivacySettings()
    writeback: WritebackSettings = WritebackSettings()
    insights: InsightsSettings = InsightsSettings()
    agents: AgentsSettings = AgentsSettings()
    state: StateSettings = StateSettings()
    lake: LakeSettings = LakeSettings()
    serve: ServeSettings = ServeSettings()
    workers: WorkersSettings = WorkersSettings()
    clickhouse: ClickHouseSettings = ClickHouseSettings()
    publish: PublishSettings = PublishSettings()
    alerts: AlertsSettings = AlertsSettings()

    @model_validator(mode="after")
    def _need_shared_stores(self) -> Self:
        if self.workers.broker_url and not (self.state.is_postgres and self.lake.url):
            raise ValueError("workers.broker_url needs a PostgreSQL state.url and an S3 lake.url")
        if self.clickhouse.url and not self.state.is_postgres:
            raise ValueError("clickhouse.url needs a PostgreSQL state.url")
        if self.clickhouse.publish and not self.clickhouse.url:
            raise ValueError("clickhouse.publish needs clickhouse.url")
        return self

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],  # noqa: ARG003
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,  # noqa: ARG003
        file_secret_settings: PydanticBaseSettingsSource,  # noqa: ARG003
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # The file's values arrive as arguments, and the environment outranks them.
        return env_settings, init_settings


def load_settings(path: Path) -> Settings:
    """The settings in the file at `path`, which need not exist, and in the environment."""
    _refuse_unknown_sections_in_environment()
    values = _read_toml(path)
    # pydantic-settings would take such a key as an option of its own.
    if reserved := [key for key in values if key.startswith("_")]:
        raise FileError(str(path), f"{reserved[0]} is not a setting")
    try:
        return Settings(**values)
    except ValidationError as error:
        problems = "; ".join(_explain(problem) for problem in error.errors())
        raise InputError(f"Bad settings in {path} or the environment: {problems}") from None
    except SettingsError as error:
        raise InputError(
            f"Bad settings in the environment: {error}. "
            'Write lists and tables as JSON, such as ["a", "b"].'
        ) from None


def read_settings_text(path: Path) -> str:
    content = path.read_bytes() if path.exists() else b""
    try:
        return content.decode(detect_encoding(io.BytesIO(content))).removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise FileError(str(path), "it is not UTF-8 text; save it as UTF-8") from None


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_settings_text(path))
    except tomllib.TOMLDecodeError as error:
        raise FileError(str(path), f"it is not valid TOML: {error}") from None


def _refuse_unknown_sections_in_environment() -> None:
    """Raises on a variable of an unknown section, which pydantic-settings would ignore."""
    for name in os.environ:
        if not name.upper().startswith(_PREFIX):
            continue
        section, has_key, _ = name[len(_PREFIX) :].lower().partition("__")
        if has_key and section not in Settings.model_fields:
            hint = _suggest(section, Settings.model_fields)
            raise InputError(f"{name} names no section of the settings{hint}")
        first, _, key = section.partition("_")
        if not has_key and key in _keys_under([first]):
            raise InputError(f"{name} needs two underscores: {_PREFIX}{f'{first}__{key}'.upper()}")


def _explain(problem: ErrorDetails) -> str:
    location = [str(part) for part in problem["loc"]]
    key = ".".join(location)
    if problem["type"] == "extra_forbidden":
        return f"{key} is not a setting{_suggest(location[-1], _keys_under(location[:-1]))}"
    cause = cause_of(problem)
    return f"{key}: {cause}" if key else cause


def _keys_under(location: list[str]) -> Iterable[str]:
    fields = Settings.model_fields
    for part in location:
        section = fields[part].annotation if part in fields else None
        if not (isinstance(section, type) and issubclass(section, BaseModel)):
            return ()
        fields = section.model_fields
    return fields


def _suggest(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""
