"""What profiling would send to a hosted model and cost, and how pages are queued for it again."""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from tagging_platform.core.errors import InputError
from tagging_platform.storage.exclusions import load_exclusions
from tagging_platform.storage.home import Home
from tagging_platform.storage.state.database import State
from tagging_platform.storage.state.schema.links import links
from tagging_platform.storage.work.stages import Stage, enqueue
from tagging_platform.tagging.backfill import Plan, links_with_pages, queued_links
from tagging_platform.tagging.discovery.hosted.profiler import USUAL_REPLY_TOKENS, ProfilePrompts
from tagging_platform.tagging.discovery.page_excerpt import excerpt_page
from tagging_platform.tagging.discovery.providers import Provider
from tagging_platform.tagging.discovery.vocabulary import Vocabulary
from tagging_platform.tagging.models.chat_requests import Dialect, Prompt
from tagging_platform.tagging.models.prices import Usage, price_of
from tagging_platform.tagging.reviews.audits import audit_sort_key
from tagging_platform.tagging.reviews.verdicts import OWNER_ID
from tagging_platform.tagging.taggers.cached_answers import load_stored_pages
from tagging_platform.tagging.taggers.cost_estimate import Estimate
from tagging_platform.tagging.tags.answers import OPENAI

# Past this many pages, the estimate is scaled up from a random sample.
_SAMPLE = 48


def plan_discovery(home: Home) -> Plan:
    """Every page that is not queued for profiling already, with the cost if a model is paid."""
    queued = queued_links(home.state, Stage.TOPICS)
    link_ids = [link_id for link_id in links_with_pages(home.state) if link_id not in queued]
    is_paid = link_ids and home.settings.model.provider == OPENAI
    return Plan(link_ids, estimate_profiles(home, link_ids) if is_paid else None)


def queue_profiles(state: State, link_ids: Sequence[int]) -> None:
    """Queues the links. The model is asked again only if it or a business profile changed."""
    with state.write() as connection:
        enqueue(connection, Stage.TOPICS, link_ids, again=True)


def estimate_profiles(home: Home, link_ids: Sequence[int]) -> Estimate:
    """The cost of profiling these links with the `openai` provider, ignoring cached answers."""
    prompts = _prompts(home, sorted(link_ids, key=audit_sort_key)[:_SAMPLE])
    scale, model = max(len(link_ids) / _SAMPLE, 1), home.settings.model
    tokens = round(scale * sum(prompt.tokens for prompt in prompts))
    usage, price = Usage(tokens, len(link_ids) * USUAL_REPLY_TOKENS), price_of(model)
    calls = round(scale * len(prompts))
    cost = price.of(usage) if price else None
    return Estimate(model.name, len(link_ids), calls, usage.input, usage.output, cost)


def profile_requests(home: Home, link_ids: Sequence[int]) -> list[dict[str, Any]]:
    """The body of each request that profiling these links together would send."""
    return list(map(Dialect.of(home.settings.model).request, _prompts(home, link_ids)))


def _prompts(home: Home, link_ids: Sequence[int]) -> list[Prompt]:
    owners = sa.select(OWNER_ID).where(links.c.link_id.in_(link_ids)).correlate(None)
    query = sa.select(links.c.snapshot_id).where(links.c.link_id.in_(owners))
    vectors = Provider(home).vectors
    retired = load_exclusions(home.exclusions_file).retired_topics
    with home.state.read() as connection:
        snapshot_ids: list[int] = list(connection.scalars(query.order_by(links.c.link_id)))
        vocabulary = Vocabulary(connection, vectors, retired)
    if not all(snapshot_ids):
        raise InputError("A link has no page yet. `tagging run --stage clean_text` extracts it.")
    excerpts = {
        stored.link_id: excerpt_page(vectors.embedder, stored.page, stored.host, home.cache)
        for stored in load_stored_pages(home, snapshot_ids)
    }
    prompter = ProfilePrompts(home.settings)
    return [
        prompter.prompt({link_id: excerpts[link_id] for link_id in batch}, vocabulary)
        for batch in prompter.batches(excerpts)
    ]
