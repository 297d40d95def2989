"""Drives the product as a user does: files in, commands, marts out."""

import json
import subprocess
import sys

from tagging_platform.marts.connection import query_marts
from tagging_platform.marts.dbt_project import DbtProject
from tagging_platform.storage.home import Home
from tests.dbt_parse import share_parse

# With all of Polars' threads, as for a user, whatever the Makefile gives this process.
COMMAND = ["env", "-u", "POLARS_MAX_THREADS", sys.executable, "-m", "tagging_platform.cli"]
HEADER = "campaign,recipient,url,time,event"

TAXONOMY = """\
id,parent_id,name,description
research,,Research,
robotics,research,Robotics,"Robots, robot arms, drones and autonomous machines"
astronomy,research,Astronomy,"Telescopes, stars, planets and galaxies"
arts,,Arts,
music,arts,Music,"Concerts, orchestras, choirs and composers"
"""


def run_tagging(*arguments, expect=0):
    """Runs a command in a process of its own."""
    if arguments[0] == "run" and Home().exists:
        share_parse(DbtProject(Home()))
    finished = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    assert finished.returncode == expect, finished.stdout + finished.stderr
    return finished


def write_rows(path, *rows, header=HEADER):
    path.write_text("\n".join([header, *(",".join(row) for row in rows)]) + "\n", encoding="utf-8")
    return path


def write_taxonomy(folder):
    (folder / "topics.csv").write_text(TAXONOMY, encoding="utf-8")
    return folder / "topics.csv"


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def select(home, sql):
    with query_marts(home, sql) as (_, rows):
        return list(rows)


def people_who_care(home, topic_id):
    rows = select(
        home,
        "select email from recipient_interest join recipients using (recipient_id) "
        f"where scheme = 'taxonomy' and topic_id = '{topic_id}' order by email",
    )
    return [email.partition("@")[0] for (email,) in rows]
