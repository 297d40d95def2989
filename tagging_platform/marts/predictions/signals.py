"""The click model's inputs, for some people and some pages."""

from typing import TypeAlias

import numpy as np

from tagging_platform.marts.predictions.catalogue import Floats, Integers
from tagging_platform.marts.predictions.profiles import Profiles
from tagging_platform.taxonomy.scheme import DISCOVERED

Signals: TypeAlias = dict[str, Floats]
"""By name, an array that broadcasts to people by pages."""

TOPIC_SIGNALS = ("cluster_lift", "topic_lift", "discovered_lift")
TASTE_SIGNALS = (*TOPIC_SIGNALS, "likeness", "group_lift", "group_lift_by_content")
# A longer list is no email, and scoring all of it would be everyone against every page.
MOST_LINKS = 60


def signals(profiles: Profiles, pages: Integers) -> Signals:
    """Each is near 0 for an average person and page, except `click_rate`."""
    catalogue, norms = profiles.history.catalogue, profiles.norms
    is_discovered = (catalogue.topics["scheme"] == DISCOVERED).to_numpy()
    is_cluster = catalogue.topics["depth"].to_numpy() == 1
    groups = (is_cluster & ~is_discovered, ~is_cluster & ~is_discovered, is_discovered)
    vectors = catalogue.vectors[pages]
    centred = (vectors - norms.centre) * vectors.any(axis=1, keepdims=True)
    group_lift = np.log(profiles.fair_memberships @ norms.groups.page_lifts[pages].T)
    found = {
        "click_rate": np.log([[norms.click_rate]]),
        "activity": np.log(profiles.activity)[:, None],
        "recent_activity": np.log(profiles.recent_activity)[:, None],
        "site_activity": np.log1p(profiles.site_reads)[:, None],
        "is_new": profiles.is_new[:, None],
        "appeal": np.log(norms.appeal[pages])[None],
        "site_appeal": np.log(norms.site_appeal[pages])[None],
        "likeness": profiles.taste @ centred.T,
        "group_lift": group_lift * norms.groups.sureness[pages],
        "group_lift_by_content": group_lift * (1 - norms.groups.sureness[pages]),
    }
    for name, among in zip(TOPIC_SIGNALS, groups, strict=True):
        found[name] = _log_lift(profiles.lifts, catalogue.mix(pages, among))
    return {name: values.astype(np.float32, copy=False) for name, values in found.items()}


def _log_lift(lifts: Floats, mix: Floats) -> Floats:
    """Each person's lift on each page's `mix` of topics, where the rest of a page counts as 1."""
    topics = np.flatnonzero(mix.any(axis=0))
    # A slice of the lifts needs no copy.
    span = slice(topics[0], topics[-1] + 1) if len(topics) else slice(0)
    mixed = lifts[:, span] @ mix[:, span].T
    mixed += 1 - mix.sum(axis=1)
    return np.asarray(np.log(mixed, out=mixed))


def campaign_signals(profiles: Profiles, pages: Integers) -> Signals:
    """The same for pages that are sent together, with what a theme that they share adds."""
    groups, memberships = profiles.norms.groups, profiles.fair_memberships
    together = memberships @ groups.lifts_together(pages)
    apart = memberships @ groups.page_lifts[pages].mean(axis=0)
    theme = np.log(together / apart).astype(np.float32)
    return signals(profiles, pages) | {"theme_lift": theme[:, None]}


def scored_links(pages: Integers) -> Integers:
    """A campaign's pages, or an even sample of them if there are too many."""
    places = np.linspace(0, len(pages) - 1, min(len(pages), MOST_LINKS)).astype(int)
    return np.asarray(pages[places])
