"""The jobs: import the inbox, run campaigns, learn from reviews, build the marts, write back."""

from typing import Any

import dagster as dg

from assets import inputs
from assets.campaigns import GROUP
from assets.partitions import sync_partitions
from resources.home import OURS
from tagging_platform.core.atomic_files import replacing
from tagging_platform.ingest.bronze.import_options import ImportOptions
from tagging_platform.ingest.inbox.inbox_import import LeftOutFile, import_inbox
from tagging_platform.marts.freshness import failed_build_note
from tagging_platform.operations.pipeline import order
from tagging_platform.storage.home import Home


@dg.op
def import_files(context: dg.OpExecutionContext, home: dg.ResourceParam[Home]) -> None:
    """Imports the inbox's new and changed files. One that cannot be read is set aside."""
    for outcome in import_inbox(home, ImportOptions(), home.settings.serve.inbox_settle_s):
        if not isinstance(outcome, LeftOutFile):
            context.log.info("Imported %s: %d rows", outcome.name, outcome.rows_read)
            rows = {"rows_read": outcome.rows_read}
            context.log_event(dg.AssetMaterialization(inputs.inbox.key, metadata=rows))
        elif outcome.is_set_aside:
            context.log.error("Set aside: %s", outcome.cause)
        else:
            context.log.warning("%s", outcome.cause)
    sync_partitions(context.instance, home)


@dg.job(name="import_inbox", tags=OURS)
def import_job() -> None:
    """Reads the files in `inbox/`, and gives each new campaign a partition."""
    import_files()


def define_campaigns_job(executor: dg.ExecutorDefinition | None = None) -> Any:  # noqa: ANN401 - a private type of Dagster's
    return dg.define_asset_job(
        order.CAMPAIGNS.job,
        selection=dg.AssetSelection.groups(GROUP),
        description="Takes campaigns from their logs to their interest matrices.",
        tags=OURS,
        executor_def=executor,
    )


campaigns_job = define_campaigns_job()

learning_job = dg.define_asset_job(
    order.LEARNING.job,
    automation_condition=inputs.when_changed(inputs.reviews),
    selection=dg.AssetSelection.groups("learning"),
    description="Retrains the embedded tagger, and certifies each model's thresholds.",
    tags=OURS,
)


@dg.failure_hook(required_resource_keys={"home"})
def note_failed_build(context: dg.HookContext) -> None:
    """For `tagging serve`, which says so on its terminal."""
    with replacing(failed_build_note(context.resources.home)) as draft:
        draft.write_text(context.run_id, encoding="utf-8")


marts_job = dg.define_asset_job(
    order.MARTS.job,
    automation_condition=inputs.when_changed(inputs.state, last="published_marts"),
    selection=dg.AssetSelection.groups("modelling", "marts"),
    description="Builds the marts in a fresh file, tests them and publishes them.",
    hooks={note_failed_build},
    tags=OURS,
)

write_back_job = dg.define_asset_job(
    order.WRITE_BACK.job,
    automation_condition=inputs.when_changed(inputs.syncs),
    selection=dg.AssetSelection.groups("write_back"),
    description="Brings the lists that follow the marts in line with their segments.",
    tags=OURS,
)

publishing_job = dg.define_asset_job(
    order.PUBLISHING.job,
    automation_condition=inputs.when_changed(inputs.stores),
    selection=dg.AssetSelection.groups("publishing"),
    description="Copies the published marts to PostgreSQL, ClickHouse and Delta tables.",
    tags=OURS,
)
