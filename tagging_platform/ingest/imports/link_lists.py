"""Stages links that have no click yet, so that they are tagged before the send."""

import polars as pl

from tagging_platform.ingest.bronze.campaign_names import PLAIN_SOURCE, name_of_file, named_campaign
from tagging_platform.ingest.bronze.list_placement import EMAIL, SENT_EMAIL
from tagging_platform.ingest.bronze.staging import Staging
from tagging_platform.ingest.imports.link_documents import LinkDocument, NoLinksError
from tagging_platform.ingest.logs.url_columns import judge_urls
from tagging_platform.pages.links.holds import SharingEvidence
from tagging_platform.pages.links.link_verdicts import names_a_recipient


def stage_links(document: LinkDocument, file: str, stated: str | None, staging: Staging) -> None:
    """Stages the links as a campaign. `drafts.place_lists` decides if it joins a send."""
    given = pl.DataFrame(document.links, {"given": pl.String, "line": pl.Int64}, orient="row")
    rows = given.hstack(judge_urls(given["given"]))
    is_hidden = pl.col("given").is_in(list(document.hidden))
    shown = set(rows.filter(~is_hidden)["url"].drop_nulls())
    if not shown:
        reasons = "; ".join(rows["link_reason"].drop_nulls().unique(maintain_order=True))
        raise NoLinksError(
            file, f"it holds no links to pages{f' (only: {reasons})' if reasons else ''}"
        )
    name = stated or document.title or name_of_file(file)
    campaign = staging.campaign(
        named_campaign(*document.send, document.title)
        if document.send
        else named_campaign(PLAIN_SOURCE, name)
    )
    if traps := set(rows["url"].drop_nulls()) - shown:
        campaign.trap_links |= traps
        staging.note(
            f"Hidden links: {len(traps):,}. They are not fetched, and a click on one marks a "
            f'scanner in any campaign named "{campaign.name}".'
        )
    if unusable := rows["url"].null_count():
        staging.note(f"Links with no page to fetch: {unusable:,}. `tagging inspect` says why.")
    staging.add_rows(
        rows.with_columns(
            campaign_key=pl.lit(campaign.key),
            event=pl.lit("link"),
            name=pl.lit(
                SharingEvidence.DRAFT.value if _is_unsent_draft(document) else None, pl.String
            ),
            # Links with no address differ, or repeat, by their text, which is not itself kept.
            event_id=pl.when(pl.col("url").is_null()).then(
                pl.format("{} {}", pl.lit(staging.rows_read), pl.col("given").rank("dense"))
            ),
            status="link_status",
            reason="link_reason",
        )
    )


def _is_unsent_draft(document: LinkDocument) -> bool:
    """Whether it is a draft, whose links are shared, rather than one recipient's copy."""
    return (
        document.label in (EMAIL, SENT_EMAIL)
        and not document.was_delivered
        and not any(names_a_recipient(url) for url, _ in document.links)
    )
