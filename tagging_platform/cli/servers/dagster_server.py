"""Runs the Dagster UI and daemon for a home."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil

from tagging_platform.core.errors import InputError, PlatformError
from tagging_platform.marts.build.home_models import parse_home_models
from tagging_platform.marts.dbt_project import DbtProject
from tagging_platform.storage.dagster_instance import prepare_dagster_home
from tagging_platform.storage.home import Home
from tagging_platform.storage.work.locks import acquire_or_raise

LOOPBACK = "127.0.0.1"
_START_TIMEOUT_S = 300
_STOP_TIMEOUT_S = 8
_LARGEST_LOG_BYTES = 5_000_000


@dataclass(frozen=True)
class DagsterServer:
    """`dagster dev`: the UI, the daemon that runs the sensors, and the code server they share."""

    url: str
    log: Path
    process: subprocess.Popen[bytes]

    def check_running(self) -> None:
        if self.process.poll() is not None:
            raise PlatformError(f"Dagster stopped unexpectedly. Its log is {self.log}")

    def rotate_log(self) -> None:
        """Keeps one earlier log. Dagster holds the file open, so it is copied and then emptied."""
        with suppress(FileNotFoundError):
            if self.log.stat().st_size > _LARGEST_LOG_BYTES:
                shutil.copyfile(self.log, self.log.with_suffix(".1.log"))
                os.truncate(self.log, 0)

    def reload_definitions(self) -> None:
        """As the UI's own button does. If it fails, the lineage is only out of date."""
        query = {"query": "mutation { reloadWorkspace { __typename } }"}
        with suppress(httpx2.HTTPError):
            httpx2.post(
                f"{self.url}/graphql", json=query, timeout=_START_TIMEOUT_S, trust_env=False
            )


@contextmanager
def only_server(home: Home) -> Iterator[None]:
    """Refuses a second `serve` of the home, whose sensors would start every run twice."""
    busy = InputError(f"Another `tagging serve` is already using {home.path}")
    with acquire_or_raise(home.local_lock("serve"), busy):
        yield


@contextmanager
def serving_dagster(home: Home) -> Iterator[DagsterServer]:
    """Yields once the UI answers, and ends every process it started on the way out."""
    port = home.settings.serve.dagster_port
    if _is_listening(port):
        raise InputError(f"Port {port} is in use. Choose another with TAGGING_SERVE__DAGSTER_PORT.")
    # Checked here, a fault gives a clear error rather than a code location that fails to load.
    home.state.revision()
    DbtProject(home).manifest()
    parse_home_models(home)
    server = _start(home, port)
    try:
        _wait_until_listening(server, port)
        yield server
    finally:
        _stop(server.process)


def _start(home: Home, port: int) -> DagsterServer:
    folder = prepare_dagster_home(home)
    log = folder / "serve.log"
    command = [sys.executable, "-m", "dagster", "dev", "--workspace", "workspace.yaml"]
    # At the level `info`, idle sensors write 20 MB a day. The UI has their ticks.
    command += ["--log-level", "warning"]
    with log.open("ab") as output:
        process = subprocess.Popen(  # noqa: S603 - the arguments are the platform's own
            [*command, "--host", LOOPBACK, "--port", str(port)],
            cwd=folder,
            env={**os.environ, "DAGSTER_HOME": str(folder), "TAGGING_HOME": str(home.path)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    return DagsterServer(f"http://{LOOPBACK}:{port}", log, process)


def _wait_until_listening(server: DagsterServer, port: int) -> None:
    deadline = time.monotonic() + _START_TIMEOUT_S
    while not _is_listening(port):
        server.check_running()
        if time.monotonic() > deadline:
            raise PlatformError(f"Dagster did not start in time. Its log is {server.log}")
        time.sleep(0.25)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def _stop(process: subprocess.Popen[bytes]) -> None:
    """Stops Dagster and each child process, since its code server can outlive the parent."""
    family: list[psutil.Process] = []
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(process.pid)
        family = [parent, *parent.children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.terminate()
    for member in psutil.wait_procs(family, timeout=_STOP_TIMEOUT_S)[1]:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.wait()
