"""Measures first pulls and empty pulls from simulated accounts, and webhook posts under a kill.

    python -m benchmarks.sources pulls
    python -m benchmarks.sources webhook

Each pull is `tagging sources pull` in a process of its own, against a server on loopback.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx2
import polars as pl

from benchmarks.sources_accounts import Account, serving
from tagging_platform.ingest.bronze import import_files
from tagging_platform.ingest.sources.source import Options
from tagging_platform.ingest.sources.source_setup import add_source
from tagging_platform.storage.home import Home

POSTS, POSTERS = 10_000, 8
_TAGGING = (sys.executable, "-m", "tagging_platform.cli")
_CONSOLE = """
from tagging_platform.cli.servers.console_server import serving_console
from tagging_platform.storage.home import Home
with serving_console(Home.open()):
    print(flush=True)
    input()
"""


@contextmanager
def new_home(**settings: object) -> Iterator[Home]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TAGGING_HOME"] = str(Path(folder, "home"))
        os.environ.update({f"TAGGING_{key.upper()}": str(each) for key, each in settings.items()})
        with closing(Home.open()) as home:
            yield home


def pull() -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of one pull."""
    child = subprocess.Popen([*_TAGGING, "sources", "pull"], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status:
        raise RuntimeError("The pull failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def stored_rows(home: Home) -> pl.DataFrame:
    rows = import_files.scan_rows(home.state, home.lake).filter(pl.col("event") != "link")
    return rows.select("event", "url", "status").collect()


def measure_pulls() -> None:
    print("| Account | Events | Over | Stored | CPU | Peak | Requests | Of an empty pull |")
    for kind, campaigns, days in (
        ("mailchimp", 2, 700),
        ("mailchimp", 100, 700),
        ("hubspot", 2, 700),
        ("hubspot", 100, 700),
        ("hubspot", 100, 1),
    ):
        account = Account(campaigns, days)
        with (
            serving(account) as url,
            new_home(
                writeback__mailchimp_api_key="key-us1",
                writeback__mailchimp_url=url,
                writeback__hubspot_access_token="key",  # noqa: S106
                writeback__hubspot_url=url,
            ) as home,
        ):
            add_source(home, kind, None, Options(), {}, "benchmark")
            cpu_s, peak_mb = pull()
            first = account.requests
            pull()
            print(
                f"| {kind} | {account.events:,} | {days} days | {stored_rows(home).height:,} | "
                f"{cpu_s:.0f} s | {peak_mb:.0f} MB | {first:,} | {account.requests - first} |",
                flush=True,
            )


def start_console() -> "subprocess.Popen[bytes]":
    pipe = subprocess.PIPE
    console = subprocess.Popen([sys.executable, "-c", _CONSOLE], stdin=pipe, stdout=pipe)
    if console.stdout:
        console.stdout.readline()
    return console


def post_all(address: str, waiting: Iterator[int], acknowledged: set[int]) -> None:
    """Posts until none is left or the console is gone. A post that fails is not sent again."""
    with httpx2.Client(trust_env=False) as client, suppress(httpx2.TransportError):
        for number in waiting:
            event = {
                "sg_event_id": f"event{number}",
                "event": "click",
                "email": f"person{number}@example.org",
                "timestamp": int(time.time()),
                "singlesend_id": "digest",
                "url": f"https://www.example.edu/news/{number}",
            }
            if client.post(address, json=[event]).status_code == 200:
                acknowledged.add(number)


def measure_webhook() -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with new_home(serve__console_port=port) as home:
        address = str(add_source(home, "webhook", None, Options(), {}, "benchmark").address)
        waiting, posting_s = iter(range(POSTS)), 0.0
        acknowledged: set[int] = set()
        for is_first_half in (True, False):
            with start_console() as console, ThreadPoolExecutor(POSTERS) as threads:
                began = time.monotonic()
                posters = [
                    threads.submit(post_all, address, waiting, acknowledged) for _ in range(POSTERS)
                ]
                # An import runs while posts arrive.
                importing = threading.Thread(target=pull)
                importing.start()
                while is_first_half and len(acknowledged) < POSTS // 2:
                    time.sleep(0.01)
                if is_first_half:
                    console.kill()
                for poster in posters:
                    poster.result()
                posting_s += time.monotonic() - began
                console.kill()
                importing.join()
        pull()
        stored = stored_rows(home)["url"].str.extract(r"(\d+)$").cast(pl.Int64)
        print(
            f"Posts {POSTS:,}, acknowledged {len(acknowledged):,}, "
            f"of those lost {len(acknowledged.difference(stored))}, "
            f"stored twice {len(stored) - stored.n_unique()}, "
            f"imports {len(import_files.import_ids(home.state))}, "
            f"posts a second {POSTS / posting_s:.0f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["pulls", "webhook"])
    {"pulls": measure_pulls, "webhook": measure_webhook}[parser.parse_args().what]()
