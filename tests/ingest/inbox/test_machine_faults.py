"""A fault of the machine is never the file's, and every file that is set aside is named."""

import errno
import gzip
import os
import resource
import shutil
import signal
import sqlite3
import ssl
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import polars as pl
import pytest

from tagging_platform.cli.run_summary import left_out_lines
from tagging_platform.core.errors import FileError, UnavailableError
from tagging_platform.core.machine_faults import MachineError, machine_fault
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.bronze.import_records import list_imports
from tagging_platform.ingest.imports import importer
from tagging_platform.ingest.inbox.inbox_import import left_out_files
from tagging_platform.operations.doctor import Health, diagnose
from tests.logs import BEN, as_csv, row, write
from tests.operations.privacy.people import import_all

LARGE = as_csv([row(f"reader{number}@example.org") for number in range(20_000)]).encode()
has_dev_full = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


@contextmanager
def room_for(size):
    """No file can grow past `size`, as on a disk that fills."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.slow
@pytest.mark.parametrize("content", [LARGE, gzip.compress(LARGE)], ids=["copying", "unpacking"])
def test_a_log_that_met_a_full_disk_is_imported_once_there_is_room(home, tagging, content):
    write(home.inbox, content, "large.csv")
    write(home.inbox, [row(BEN)], "small.csv")
    home.state.compact()

    with room_for(len(LARGE) - 1):
        result = tagging("run")

    assert result.exit_code == 1
    assert os.strerror(errno.EFBIG) in result.stderr
    assert left_out_files(home) == []
    assert list_imports(home.state)["file"].to_list() == ["small.csv"]
    assert [report.rows_read for report in import_all(home)] == [20_000]


@pytest.mark.parametrize(
    "fault",
    [
        OSError(errno.EMFILE, os.strerror(errno.EMFILE)),
        MemoryError(),
        pl.exceptions.ComputeError("parquet: No space left on device (os error 28)"),
        pl.exceptions.PanicException("Os { code: 24, kind: Uncategorized }"),
    ],
    ids=lambda fault: type(fault).__name__,
)
def test_a_fault_that_a_reader_blamed_on_the_file_leaves_it_due(home, monkeypatch, fault):
    def read(*_):
        try:
            raise fault
        except type(fault):
            raise FileError("log.csv", "it is damaged") from None

    write(home.inbox, [row()])
    with monkeypatch.context() as broken:
        broken.setattr(importer.FileReader, "read", read)
        with pytest.raises(MachineError):
            import_all(home)

    assert [report.is_new for report in import_all(home)] == [True]


def fill_sqlite():
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("pragma max_page_count = 2")
        database.execute("create table t as select zeroblob(100000)")


@has_dev_full
@pytest.mark.parametrize(
    "fill",
    [
        lambda: pl.DataFrame({"a": range(9999)}).write_parquet("/dev/full"),
        lambda: pl.LazyFrame({"a": range(9999)}).sink_csv("/dev/full"),
        lambda: duckdb.connect().execute("copy (from range(9999)) to '/dev/full' (use_tmp_file 0)"),
        fill_sqlite,
    ],
    ids=["polars", "polars streaming", "duckdb", "sqlite"],
)
def test_each_librarys_own_error_for_a_full_disk_is_recognised(fill):
    with pytest.raises((OSError, pl.exceptions.PolarsError, duckdb.Error, sqlite3.Error)) as raised:
        fill()

    assert machine_fault(raised.value)


@pytest.mark.parametrize(
    "error",
    [
        FileError("No space left on device (os error 28).csv", "it is empty"),
        gzip.BadGzipFile("CRC check failed"),
        ConnectionRefusedError(errno.ECONNREFUSED, os.strerror(errno.ECONNREFUSED)),
        ssl.SSLSyscallError(errno.EIO, "Some I/O error occurred"),
    ],
)
def test_a_bad_file_or_host_is_not_the_machines_fault(error):
    assert machine_fault(error) is None


def test_a_lake_of_another_state_sets_no_file_aside(inbox, drop):
    drop([row()], "first.csv")
    import_all(inbox.home)
    owner = inbox.home.lake.read("owner/state")
    inbox.home.lake.write("owner/state", b"another")
    drop([row(BEN)], "second.csv")

    with pytest.raises(UnavailableError, match="another state"):
        import_all(inbox.home)

    inbox.home.lake.write("owner/state", owner)
    assert [report.name for report in import_all(inbox.home)] == ["second.csv"]


@pytest.mark.slow
def test_a_lake_that_is_not_mounted_stops_the_run(home, tagging, tmp_path):
    write(home.inbox, [row()], "first.csv")
    import_all(home)
    shutil.move(home.path / "lake", tmp_path / "unmounted")

    assert tagging("run").exit_code == 1
    write(home.inbox, [row(BEN)], "second.csv")
    result = tagging("run")

    assert (result.exit_code, "The lake is empty" in result.stderr) == (1, True)
    assert not home.lake.exists("owner/state")


def test_the_summary_and_doctor_name_every_file_that_is_set_aside(inbox, drop):
    names = [f"blank-{number}.csv" for number in range(7)]
    for name in names:
        drop("", name)
    import_all(inbox.home)

    finding = next(each for each in diagnose(inbox.home) if each.service == "inbox")

    assert finding.status == Health.WARNING
    for text in (finding.detail, "\n".join(left_out_lines(inbox.home))):
        assert all(f"{name}: it is empty" in text for name in names)


def test_a_file_that_was_set_aside_and_then_imported_by_its_path_is_not_named(home):
    path = write(home.inbox, [row(time="2026-03-10 09:00")])
    import_all(home)
    assert len(left_out_files(home)) == 1

    importer.import_file(home, path, ImportOptions(timezone="UTC"))

    assert left_out_files(home) == []
