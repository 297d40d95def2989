"""What a change costs, from `tagging run` to published marts, beside another checkout's cost.

    python -m benchmarks.changes [--beside CHECKOUT] [--only small campaigns large serve growth]

CPU time is that of the command and all its children. The pages are invented and served on loopback,
and the clicks are simulated.
"""

import argparse
import json
import os
import random
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from pathlib import Path

import psutil

from benchmarks.marts_log import next_campaign
from tests import web
from tests.pipeline import write_rows, write_taxonomy

SUBJECTS = ("robots and drones", "telescopes and galaxies", "orchestras and choirs")
TOPICS = ("robotics", "astronomy", "music")
LINKS = 15
SENT_AT = datetime(2026, 1, 5, 9, tzinfo=UTC)
IDLE_S, REVIEWING_S, REVIEW_EVERY_S = 60, 200, 5
GROWTH_REVIEWS = 30
SIMULATE = "import sys, pathlib, benchmarks.marts_log as m; m.simulate_home(pathlib.Path(sys.argv[1]), float(sys.argv[2]))"  # noqa: E501
_numbers = count()


@dataclass(frozen=True)
class Trial:
    """One home, run by one checkout's code."""

    checkout: Path
    folder: Path
    site: web.Site
    hours: Iterator[int] = field(default_factory=count, init=False)
    """Counts the home's campaigns, which are sent an hour apart."""

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {
            "PYTHONPATH": str(self.checkout),
            # As when installed, both checkouts run from bytecode, which the first command writes.
            "PYTHONDONTWRITEBYTECODE": "",
            "TAGGING_HOME": str(self.folder / "home"),
            "TAGGING_CRAWL__ALLOW_HOSTS": json.dumps([self.site.host]),
        }

    def python(self, *arguments: object) -> float:
        """Runs Python, and returns its CPU seconds."""
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        finished = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if finished.returncode:
            sys.exit(finished.stdout + finished.stderr)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    def tagging(self, *arguments: object) -> float:
        return self.python("-m", "tagging_platform.cli", *arguments)

    def pages(self) -> list[str]:
        numbers = [next(_numbers) for _ in range(LINKS)]
        return [
            self.site.add(f"/{n}", web.article(f"{SUBJECTS[n % len(SUBJECTS)]}, part {n}"))
            for n in numbers
        ]

    def log(self, urls: Sequence[str], campaigns: int, rows: int) -> Path:
        chance, lines = random.Random(0), []
        for number in islice(self.hours, campaigns):
            for row in range(rows):
                at = SENT_AT + timedelta(hours=number, minutes=row)
                person = f"reader{chance.randrange(2000)}@example.org"
                link = urls[(number + row) % len(urls)]
                lines.append((f"Send {number}", person, link, at.isoformat(), "click"))
        return write_rows(self.folder / f"{next(_numbers)}.csv", *lines)

    def review(self, url: str, topic: str) -> None:
        reviews = write_rows(self.folder / "review.csv", (url, topic), header="url,topic_id")
        self.tagging("review", "import", reviews)

    def review_in_turn(self, urls: Sequence[str], number: int) -> None:
        """Each review gives its page another topic than it had."""
        rounds, page = divmod(number, len(urls))
        subject = int(urls[page].rpartition("/")[2])
        self.review(urls[page], TOPICS[(subject + rounds + 1) % len(TOPICS)])

    def warm_up(self) -> list[str]:
        self.tagging("taxonomy", "import", write_taxonomy(self.folder))
        urls = self.pages()
        self.tagging("run", self.log(urls, 1, 200))
        return urls


def small(trial: Trial, options: argparse.Namespace) -> Iterator[str]:
    urls, links, reviews = trial.warm_up(), [], []
    for number in range(options.repeats):
        links.append(trial.tagging("run", trial.log(trial.pages(), 1, 200)))
        trial.review_in_turn(urls, number)
        reviews.append(trial.tagging("run"))
    yield f"{LINKS} new links: {_median(links)}"
    yield f"One review: {_median(reviews)}"


def growth(trial: Trial, _options: argparse.Namespace) -> Iterator[str]:
    """Goes on past `serve.keep_runs`, after which each run displaces an old one."""
    urls, home = trial.warm_up(), trial.folder / "home"
    for number in range(GROWTH_REVIEWS):
        trial.review_in_turn(urls, number)
        trial.tagging("run")
        if not number or (number + 1) % 5 == 0:
            sizes = (
                f"{_megabytes(home):.1f} MB, {_megabytes(home / 'dagster'):.1f} of them Dagster's"
            )
            yield f"After review {number + 1}: {sizes}"


def campaigns(trial: Trial, options: argparse.Namespace) -> Iterator[str]:
    """Each size has a home, and they take turns, so a change in the machine's speed meets all."""
    homes, runs = {}, defaultdict(list)
    for held in options.campaigns:
        (own := replace(trial, folder=trial.folder / str(held))).folder.mkdir(exist_ok=True)
        urls = own.warm_up()
        yield f"Loading {held:,} campaigns: {own.tagging('run', own.log(urls, held, 20)):.1f} CPU s"
        homes[held] = own, urls
    for _ in range(options.repeats):
        for held, (own, urls) in homes.items():
            runs[held].append(own.tagging("run", own.log(urls, 1, 100)))
    for held, seconds in runs.items():
        yield f"A 100-row file with {held:,} held: {_median(seconds)}"


def large(trial: Trial, options: argparse.Namespace) -> Iterator[str]:
    """Only the marts' stage is run, since these pages are reviewed and exist nowhere."""
    if not (home := trial.folder / "home").exists():
        trial.python("-c", SIMULATE, home, options.scale)
    build = ("run", "--stage", "marts")
    yield f"Bringing {options.scale * 20:g}M events up to date: {trial.tagging(*build):.1f} CPU s"
    # A home that was kept has had some of these changes, so each run makes others.
    earlier, reviews = len(list(trial.folder.glob("*.parquet"))), []
    for number in range(options.repeats):
        trial.review("https://example.edu/pages/3", f"t{(5 + 10 * earlier + number) % 150}")
        reviews.append(trial.tagging(*build))
    yield f"One review: {_median(reviews)}"
    log = trial.folder / f"campaign {earlier}.parquet"
    next_campaign(options.scale, earlier).sink_parquet(log)
    yield f"One new campaign, with its import: {trial.tagging(*build, log):.1f} CPU s"


def serve(trial: Trial, options: argparse.Namespace) -> Iterator[str]:
    urls, home = trial.warm_up(), trial.folder / "home"
    marts = home / "marts" / "interest.duckdb"
    with _serving(trial) as server:
        time.sleep(IDLE_S)
        before = _cpu_seconds(server)
        time.sleep(IDLE_S)
        share = (_cpu_seconds(server) - before) / IDLE_S
        memory = sum(each.memory_full_info().pss for each in _family(server)) / 1e9
        yield f"Idle: {share:.1%} of a core, {memory:.2f} GB"

        for number in range(options.repeats):
            runs, published = _runs(home), marts.stat().st_mtime
            trial.log(urls, 1, 100).rename(home / "inbox" / f"dropped {number}.csv")
            noticed = _seconds_until(lambda known=runs: not _runs(home) <= known)
            done = noticed + _seconds_until(lambda last=published: marts.stat().st_mtime > last)
            yield f"A dropped file: noticed in {noticed:.0f} s, published in {done:.0f} s"

        with ThreadPoolExecutor() as meanwhile:
            began, oldest = time.time(), 0.0
            reviewing = meanwhile.submit(_review_steadily, trial, urls)
            while not wait([reviewing], timeout=0.25).done:
                oldest = max(oldest, time.time() - max(_frozen_at(marts), began))
        yield f"The marts' greatest age during {reviewing.result()} reviews: {oldest:.0f} s"


def _review_steadily(trial: Trial, urls: Sequence[str]) -> int:
    ends_at, reviews = time.monotonic() + REVIEWING_S, 0
    while time.monotonic() < ends_at:
        trial.review_in_turn(urls, reviews)
        reviews += 1
        time.sleep(REVIEW_EVERY_S)
    return reviews


def _frozen_at(marts: Path) -> float:
    """The marts are as old as the start of their build, where the checkout records that."""
    with suppress(FileNotFoundError):
        return datetime.fromisoformat(marts.with_name(".began_at").read_text("utf-8")).timestamp()
    return marts.stat().st_mtime


@contextmanager
def _serving(trial: Trial) -> Iterator[psutil.Process]:
    ports = {f"TAGGING_SERVE__{name}_PORT": str(_free_port()) for name in ("DAGSTER", "CONSOLE")}
    command = [sys.executable, "-m", "tagging_platform.cli", "serve"]
    with subprocess.Popen(
        command, cwd=trial.folder, env=trial.environment | ports, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            next(line for line in server.stdout or () if line.startswith("Dagster UI"))
            yield psutil.Process(server.pid)
        finally:
            server.terminate()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def _cpu_seconds(process: psutil.Process) -> float:
    total = 0.0
    for member in _family(process):
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:4])
    return total


def _runs(home: Path) -> set[Path]:
    return set((home / "dagster" / "history" / "runs").glob("*.db"))


def _seconds_until(is_so: Callable[..., bool]) -> float:
    began = time.monotonic()
    while not is_so():
        time.sleep(0.25)
    return time.monotonic() - began


def _megabytes(folder: Path) -> float:
    """A file that has several names is counted once."""
    files = map(Path.lstat, folder.rglob("*"))
    return sum({file.st_ino: file.st_size for file in files}.values()) / 1e6


def _median(seconds: Sequence[float]) -> str:
    return f"{statistics.median(seconds):.1f} CPU s ({min(seconds):.1f} to {max(seconds):.1f})"


def main() -> None:
    parts = {part.__name__: part for part in (small, campaigns, large, serve, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path, help="another checkout, such as the last release")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--campaigns", type=int, nargs="+", default=[300, 3000])
    parser.add_argument("--repeats", type=int, default=3, help="of each change but a large import")
    parser.add_argument("--scale", type=float, default=1, help="of `large`; 1 is 20M events")
    parser.add_argument("--keep", type=Path, help="a folder in which the homes are left")
    options = parser.parse_args()
    for name in options.only:
        for side, checkout in {"here": Path(__file__).parents[1], "beside": options.beside}.items():
            if not checkout:
                continue
            print(f"{name}, in {checkout}", flush=True)
            with tempfile.TemporaryDirectory() as scratch, web.Site() as site:
                folder = Path(options.keep or scratch, name, side).absolute()
                folder.mkdir(parents=True, exist_ok=True)
                for line in parts[name](Trial(checkout.absolute(), folder, site), options):
                    print(f"  {line}", flush=True)


if __name__ == "__main__":
    main()
