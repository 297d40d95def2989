"""Times every screen of the console, and the next review, on a copy of a home.

    python -m benchmarks.console HOME [--only /explore] [--repeats 3] [--reviews 60]

Screens are found by following links as an admin, so their ids are real. Those that no link leads to
in a fresh home are given something to show first. Each is fetched from a
server on loopback, and the times leave out the browser's own work. Explore's views are then timed
under each kind of filter.
"""

import argparse
import os
import resource
import socket
import statistics
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from itertools import chain, product
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urldefrag, urlsplit

import httpx2
import lxml.html

from benchmarks.console_home import (
    copy_home,
    simulate_attribute,
    simulate_opt_outs,
    simulate_tagging,
)
from tagging_platform.cli.servers.console_server import serving_console
from tagging_platform.console.app import create_app
from tagging_platform.console.auth.roles import Role
from tagging_platform.console.auth.tokens import create_token
from tagging_platform.console.common.guarded_routes import GuardedRoute

SCREEN_TARGET_S, REVIEW_TARGET_S = 1.0, 0.2
ADDRESSES_PER_SCREEN = 16
# Their values choose other work, where those of other parameters only choose other rows.
SWITCHES = ("view", "show", "scheme")
# These answer at once, and fill in when work in the background ends.
FILLED_IN_LATER = ("/topics/draft", "/topics/fit")


class Timing(NamedTuple):
    """Seconds, by the clock and of this process's CPU, which is the client's and the server's."""

    wall: float
    cpu: float


def timed(request: Callable[[], httpx2.Response]) -> tuple[Timing, httpx2.Response]:
    wall, cpu = time.perf_counter(), time.process_time()
    response = request()
    return Timing(time.perf_counter() - wall, time.process_time() - cpu), response


def is_screen(route: GuardedRoute) -> bool:
    is_file = "." in route.path or route.path.startswith("/api/")
    return "GET" in route.methods and route.role is not None and not is_file


def unlinked(client: httpx2.Client) -> Iterator[str]:
    """Makes what some screens need, and gives their addresses."""
    log = "email,url,time\nada@example.org,https://example.edu/pages/1,2026-03-02 09:00\n"
    for address, content in (
        ("/attributes/uploads", "email,tier\nada@example.org,gold\n"),
        ("/start/taxonomy", "id,name\nmusic,Music\n"),
        ("/start/uploads", log),
        ("/start/uploads", log.replace("email,url,time", "who,what,when")),
    ):
        asked = client.post(address, files={"file": ("sample.csv", content)})
        yield asked.url.raw_path.decode()
    client.post("/connect/webhook", data={"name": "sample"}).raise_for_status()
    yield "/sources/sample"
    segment = client.get("/api/segments").json()["items"][0]["segment_id"]
    # Adding a sync sends nothing.
    yield client.post(f"/segments/{segment}/syncs", data={"destination": "klaviyo"}).url.path
    for each in client.get("/api/campaigns?per_page=1000").json()["items"]:
        if each["kind"] == "list":
            yield f"/campaigns/{each['campaign_key']}/audience"
    for page in client.get("/api/explore/pages?per_page=20&sort=conversion_rate").json()["items"]:
        insight = client.get("/api/recommendations", params={"url": page["url"]}).json()
        for advice in insight["recommendations"]:
            handed = {"recommendation_id": advice["recommendation_id"]}
            yield f"/tasks/{client.post('/api/tasks', json=handed).json()['task_id']}"
            return


def walk(
    client: httpx2.Client, routes: list[GuardedRoute], start: str, repeats: int
) -> Iterator[tuple[str, str, list[Timing]]]:
    """Each screen, at addresses that differ in kind, with its timings."""
    waiting, kinds, later = deque([start]), defaultdict(set), unlinked(client)
    while address := waiting.popleft() if waiting else next(later, None):
        _, _, path, query, _ = urlsplit(address)
        route = next((r for r in routes if "GET" in r.methods and r.path_regex.match(path)), None)
        if route is None or not is_screen(route) or not path.startswith(start):
            continue
        kind = frozenset((name, name in SWITCHES and value) for name, value in parse_qsl(query))
        if kind in kinds[route.path] or len(kinds[route.path]) == ADDRESSES_PER_SCREEN:
            continue
        kinds[route.path].add(kind)
        first, response = timed(lambda address=address: client.get(address))
        if response.is_error:
            print(f"FAILED with status {response.status_code}: {address}")
            continue
        if path in FILLED_IN_LATER:
            response = wait_until_filled(client, address, response)
        again = [timed(lambda address=address: client.get(address))[0] for _ in range(repeats - 1)]
        yield route.path, address, [first, *again]
        for link in lxml.html.fromstring(response.text).xpath("//a/@href[starts-with(., '/')]"):
            target = urldefrag(link).url
            # Trying a draft runs the model on every page.
            if target != "/topics/fit?draft=true":
                waiting.append(target)


def filtered(client: httpx2.Client, repeats: int) -> Iterator[tuple[str, str, list[Timing]]]:
    """Explore with no filter and with each kind, over all time unless a view says otherwise."""
    [segment, *_] = client.get("/api/segments").json()["items"]
    [cluster, *_] = client.get("/api/explore/topics").json()["items"]
    [page, *_] = client.get("/api/explore/pages").json()["items"]
    of_cluster = f"/explore?topic_id={cluster['topic_id']}"
    views = {
        "clusters": "/explore?view=impact",
        "90 days": "/explore?days=90",
        "Engagement": "/explore?view=engagement",
        "Conversion": "/explore?view=conversion",
        "a cluster": of_cluster,
        "a cluster, Engagement, 90 days": f"{of_cluster}&view=engagement&days=90",
        "gaps": "/explore?show=gaps",
        "goals": "/explore?show=goals&view=conversion",
        "all pages": "/explore?show=pages",
        "all pages, Engagement": "/explore?show=pages&view=engagement",
        "a page": f"/explore/pages/{page['link_id']}?view=impact",
    }
    filters = {
        "no filter": "",
        "a segment": f"segment={segment['segment_id']}",
        "a channel": "channel=email",
        "half the people": "attribute=half&value=odd",
    }
    filters["all three"] = "&".join(filter(None, filters.values()))
    for (view, start), (name, query) in product(views.items(), filters.items()):
        address = f"{start}&{query}"
        answers = [timed(lambda address=address: client.get(address)) for _ in range(repeats)]
        if "Nothing to show" in answers[0][1].raise_for_status().text:
            print(f"FAILED, with nothing to show: {address}")
        yield f"Explore: {view}, {name}", address, [timing for timing, _ in answers]


def wait_until_filled(
    client: httpx2.Client, address: str, response: httpx2.Response
) -> httpx2.Response:
    began = time.perf_counter()
    while "data-refresh" in response.text:
        time.sleep(1)
        response = client.get(address).raise_for_status()
    print(f"{address} filled in {time.perf_counter() - began:.0f} s later.")
    return response


def review(client: httpx2.Client, count: int) -> Iterator[Timing]:
    """From sending a verdict to having the next link's screen, as the form does it."""
    response = client.get("/review")
    for _ in range(count):
        forms = lxml.html.fromstring(response.text).xpath("//form[contains(@class, 'verdict')]")
        if not forms:
            return
        typed = dict(forms[0].form_values())
        typed["verdict"] = "topics" if "topic_ids" in typed else "none"
        timing, response = timed(lambda f=forms[0], t=typed: client.post(f.action, data=t))
        response.raise_for_status()
        yield timing


def report(client: httpx2.Client, routes: list[GuardedRoute], asked: argparse.Namespace) -> None:
    found: Iterator[tuple[str, str, list[Timing]]] = walk(client, routes, asked.only, asked.repeats)
    if "/explore".startswith(asked.only):
        found = chain(found, filtered(client, asked.repeats))
    slowest: dict[str, tuple[float, float, float, str]] = {}
    for screen, address, timings in found:
        wall, cpu = (statistics.median(part) for part in zip(*timings, strict=True))
        row = (cpu, wall, timings[0].wall, address)
        others = slowest.get(screen, row)
        worst = max(others, row)
        slowest[screen] = (worst[0], max(others[1], wall), max(others[2], row[2]), worst[3])
    print("| Screen | CPU s | Median s | First s | Its dearest address |\n|---|---|---|---|---|")
    for screen, (cpu, wall, first, address) in sorted(slowest.items(), key=lambda row: -row[1][0]):
        print(f"| `{screen}` | {cpu:.2f} | {wall:.2f} | {first:.2f} | `{address[:80]}` |")
    for place, name in enumerate(("of CPU", "by the clock", "at a first visit")):
        late = [screen for screen, row in slowest.items() if row[place] > SCREEN_TARGET_S]
        print(f"Over {SCREEN_TARGET_S:g} s {name}: {len(late)} of {len(slowest)} screens.")
    screens = {r.path for r in routes if is_screen(r) and r.path.startswith(asked.only)}
    print(f"No link led to: {', '.join(sorted(screens - slowest.keys())) or 'none'}.")
    timings = list(review(client, asked.reviews))
    if not timings:
        print("No review was timed.")
        return
    for name, times in zip(("clock", "CPU"), zip(*timings, strict=True), strict=True):
        within = sum(each <= REVIEW_TARGET_S for each in times)
        print(
            f"The next review, by the {name}: median {statistics.median(times) * 1000:.0f} ms, "
            f"slowest {max(times) * 1000:.0f} ms, {within} of {len(times)} within the target."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--only", default="/", help="Only the screens beneath this one.")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--reviews", type=int, default=60)
    asked = parser.parse_args()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    os.environ["TAGGING_SERVE__CONSOLE_PORT"] = str(port)
    os.environ["TAGGING_WRITEBACK__KLAVIYO_API_KEY"] = "unused"
    os.environ["TAGGING_WRITEBACK__KLAVIYO_URL"] = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as folder:
        home = copy_home(asked.home.resolve(), Path(folder))
        if simulated := simulate_tagging(home):
            print(f"The home has no pages, so {simulated:,} links were given simulated tags.")
        simulate_attribute(home)
        simulate_opt_outs(home)
        token = create_token(home.state, "benchmark", Role.ADMIN, "benchmark")
        client = httpx2.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {token}"},
            follow_redirects=True,
            timeout=600,
            trust_env=False,
            # The server drops a connection on which a screen has failed.
            limits=httpx2.Limits(max_keepalive_connections=0),
        )
        with serving_console(home) as server, client:
            server.warm_up()
            draft = {"action": "add", "name": "A topic of the benchmark's draft"}
            client.post("/api/topics/edit", json=draft).raise_for_status()
            report(client, create_app(home).state.routes, asked)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB.")


if __name__ == "__main__":
    main()
