"""Settles many links at once: by a URL rule, or from a file of known tags."""

from typing import Annotated

from fastapi import File, Form, Response, UploadFile

from tagging_platform.console.common import AsAdmin, AsReviewer, page_router
from tagging_platform.console.review.review_session import QueueFilterQuery, ReviewSession
from tagging_platform.console.start.uploads import keep_upload
from tagging_platform.core.records import RowId
from tagging_platform.core.text.words import plural
from tagging_platform.tagging.reviews import url_rules
from tagging_platform.tagging.reviews.review_import import import_reviews
from tagging_platform.taxonomy.names import find_topic

pages = page_router("/review/list")


@pages.post("/rules")
def add_rule(
    context: AsReviewer,
    queue_filter: QueueFilterQuery,
    pattern: Annotated[str, Form(max_length=2000)],
    topic: Annotated[str, Form()],
) -> Response:
    """Add a URL rule."""
    scheme, state = ReviewSession(context, queue_filter).scheme, context.home.state
    topic_id = find_topic(scheme, topic)
    url_rules.add_rule(state, pattern, scheme, topic_id, context.author)
    fitting = plural(url_rules.count_fitting(state, pattern), "link")
    return context.back(f"Links under {pattern} get {scheme[topic_id].name}: {fitting} so far.")


@pages.post("/rules/remove")
def remove_rule(context: AsReviewer, rule_id: Annotated[RowId, Form()]) -> Response:
    """Withdraw a URL rule."""
    url_rules.remove_rule(context.home.state, rule_id, context.author)
    context.describe_change(f"Rule {rule_id}")
    return context.back("The rule is withdrawn. A model tags the links that it covered.")


@pages.post("/known-tags")
def upload_known_tags(
    context: AsAdmin, queue_filter: QueueFilterQuery, file: Annotated[UploadFile, File()]
) -> Response:
    """Import known tags as reviews."""
    home, scheme = context.home, ReviewSession(context, queue_filter).scheme
    pending = keep_upload(context, file, None)
    try:
        with pending.naming_the_file():
            found = import_reviews(
                home.state, home.exclusions_file, pending.file, context.author, scheme.name
            )
    finally:
        pending.discard()
    return context.back(
        f"Links reviewed: {found.recorded:,} new or changed, and {found.unchanged:,} as before."
    )
