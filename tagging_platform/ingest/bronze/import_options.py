"""The options that a user can give for the import of a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

from pydantic import ValidationError

from tagging_platform.core.errors import InputError, cause_of
from tagging_platform.core.settings.ingest import DateOrder, FileSettings, IngestSettings


@dataclass(frozen=True)
class ImportOptions:
    """The options of `tagging run` and `tagging inspect`."""

    campaign: str | None = None
    lookups: Sequence[str | Path] = ()
    timezone: str | None = None
    date_order: DateOrder | None = None
    is_part: bool = False
    """Whether the file is one stretch of a source's stream, and so holds no campaign whole."""

    def stated_for(self, file: str, settings: IngestSettings) -> FileSettings:
        """These options, with each gap filled from the first matching `ingest.files` rule."""
        name = PurePath(file).name.lower()
        stated = {
            "campaign": (self.campaign or "").strip() or None,
            "timezone": self.timezone,
            "date_order": self.date_order,
        }
        for pattern, rule in settings.files.items():
            if name == pattern.lower() or fnmatchcase(name, pattern.lower()):
                stated = {key: stated.get(key) or value for key, value in rule}
        try:
            return FileSettings.model_validate(stated)
        except ValidationError as error:
            raise InputError(cause_of(error.errors()[0])) from None
