"""Reads an imported file again from the kept copy, with another time zone or date order."""

import shutil

from tagging_platform.core.errors import InputError
from tagging_platform.core.settings.ingest import DateOrder
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.bronze.campaign_names import safe_file_name
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.bronze.import_records import find_import
from tagging_platform.ingest.imports.importer import ImportReport, import_file
from tagging_platform.storage.home import Home
from tagging_platform.storage.scratch import import_scratch


def read_again(
    home: Home, import_id: str, timezone: str | None, date_order: DateOrder | None
) -> ImportReport:
    """The new reading replaces the old. If it fails, the old one stands."""
    import_id, name = find_import(home.state, import_id)
    key = import_files.original_key(import_id)
    if not home.lake.exists(key):
        raise InputError(
            "No copy of this file is kept, because of an erasure, an objection or its age. "
            "Take it back, and upload it again."
        )
    with import_scratch(home.cache) as folder:
        copy = folder / "again" / safe_file_name(name)
        copy.parent.mkdir()
        shutil.copyfile(home.lake.local_path(key), copy)
        return import_file(home, copy, ImportOptions(timezone=timezone, date_order=date_order))
