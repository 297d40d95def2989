"""An asset and a freshness check for each source, and the sensor and schedule that pull them."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import dagster as dg

from assets.automation import every, run_key
from assets.partitions import sync_partitions
from assets.runs import active_runs
from resources.home import OURS
from tagging_platform.core.errors import NotFoundError
from tagging_platform.ingest.sources.pull_runner import AlreadyPullingError, pull_source
from tagging_platform.ingest.sources.source import KINDS, Source
from tagging_platform.ingest.sources.source_store import (
    find_source,
    is_due,
    is_wanted_now,
    list_sources,
)
from tagging_platform.operations.alerts import alert_source
from tagging_platform.storage.home import Home

GROUP, CHECK = "sources", "freshness"
_SOURCE_TAG = "tagging/source"

Context = dg.OpExecutionContext | dg.AssetExecutionContext


def key_of(name: str) -> dg.AssetKey:
    return dg.AssetKey([GROUP, name.replace("-", "_")])


def source_asset(source: Source) -> dg.AssetsDefinition:
    key = key_of(source.name)
    description = "Its last pull succeeded, is recent, and it has not fallen silent."

    @dg.asset(
        key=key,
        group_name=GROUP,
        description=f"What has been pulled from {source.name} ({KINDS[source.kind]}).",
        check_specs=[dg.AssetCheckSpec(CHECK, asset=key, description=description)],
        output_required=False,
    )
    def pulled(
        context: dg.AssetExecutionContext, home: dg.ResourceParam[Home]
    ) -> Iterator[dg.Output[None] | dg.AssetCheckResult]:
        pulled, check = _pull(context, home, source.name, by_hand=True)
        if pulled:
            yield dg.Output(None, metadata=pulled.metadata)
        yield dg.AssetCheckResult(passed=check.passed, metadata=check.metadata)

    return pulled


class PullConfig(dg.Config):
    """`name` is as `tagging sources list` prints it."""

    name: str


@dg.op
def pull(context: dg.OpExecutionContext, config: PullConfig, home: dg.ResourceParam[Home]) -> None:
    """Reports to the source's asset by key, so one added since the code loaded needs no reload."""
    # It may have been removed, or pulled by hand, while this run waited.
    with suppress(NotFoundError, AlreadyPullingError):
        pulled, check = _pull(context, home, config.name, by_hand=False)
        if pulled:
            context.log_event(pulled)
        context.log_event(check)  # type: ignore[arg-type]  # Its annotation leaves checks out.


@dg.job(name="pull_source", tags=OURS)
def pull_job() -> None:
    """Pulls one source, and checks its freshness."""
    pull()


# Few sources are asked for by hand, so it can tick less often than the others.
@dg.sensor(job=pull_job, **every(30))
def sources_sensor(
    context: dg.SensorEvaluationContext, home: dg.ResourceParam[Home]
) -> list[dg.RunRequest] | dg.SkipReason:
    """Pulls a source that was just connected or resumed, or whose pull someone asked for."""
    return _requests(context.instance, home, is_wanted_now) or dg.SkipReason("None was asked for.")


@dg.schedule(
    job=pull_job, cron_schedule="*/5 * * * *", default_status=dg.DefaultScheduleStatus.RUNNING
)
def due_pulls(
    context: dg.ScheduleEvaluationContext, home: dg.ResourceParam[Home]
) -> list[dg.RunRequest] | dg.SkipReason:
    """Pulls each source at its own interval, and resumes a pull that died."""
    return _requests(context.instance, home, is_due) or dg.SkipReason("No source is due.")


def source_definitions(home: Home) -> dg.Definitions:
    return dg.Definitions(
        assets=list(map(source_asset, list_sources(home))),
        jobs=[pull_job],
        sensors=[sources_sensor],
        schedules=[due_pulls],
    )


def fed_by_sources(asset: dg.AssetsDefinition, home: Home) -> dg.AssetsDefinition:
    """Gives the asset an edge from each source, for the lineage."""
    keys = [key_of(source.name) for source in list_sources(home)]
    return asset.map_asset_specs(lambda spec: spec.merge_attributes(deps=keys)) if keys else asset


def _requests(
    instance: dg.DagsterInstance, home: Home, is_chosen: Callable[[Source], bool]
) -> list[dg.RunRequest]:
    if not (chosen := list(filter(is_chosen, list_sources(home)))):
        return []
    running = {run.dagster_run.tags.get(_SOURCE_TAG) for run in active_runs(instance, home)}
    return [
        dg.RunRequest(
            run_key=run_key(source.name, source.requested_at, source.started_at),
            run_config=dg.RunConfig(ops={pull.name: PullConfig(name=source.name)}),
            tags={_SOURCE_TAG: source.name},
        )
        for source in chosen
        if source.name not in running
    ]


def _pull(
    context: Context, home: Home, name: str, *, by_hand: bool
) -> tuple[dg.AssetMaterialization | None, dg.AssetCheckEvaluation]:
    """A source's failure fails its check and not the run, so that it is alerted once."""
    report = pull_source(home, name, context.log.debug, by_hand=by_hand)
    log = context.log.warning if report.problem else context.log.info
    log("%s: %s", name, report.summary())
    if report.rows:
        sync_partitions(context.instance, home)
    alert_source(home, name)
    source, key = find_source(home, name), key_of(name)
    rows = {"new_rows": report.rows, "rows": source.rows_pulled}
    status = {"status": source.status.value, "detail": source.detail or ""}
    return (
        None if report.problem else dg.AssetMaterialization(key, metadata=rows),
        dg.AssetCheckEvaluation(key, CHECK, passed=not source.fault, metadata=status),
    )
