"""Tunes Python's cycle collector for the platform's own programs."""

import atexit
import gc
from functools import cache

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def collect_less_often() -> None:
    """Importing Dagster or dbt makes millions of objects that live as long as the process.

    Searching them for cycles, as they are made and again at exit, takes a third of a short run.
    """
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


@cache
def exempt_what_is_loaded() -> None:
    """Spares later searches the modules and definitions, which take a third of a second each time.

    It acts only once, since a cycle among exempt objects is never freed.
    """
    gc.freeze()
