"""The assets that span campaigns: dbt's sources, its models, and the published marts."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

import dagster as dg
import polars as pl
from dagster_duckdb import DuckDBResource

from assets import checks, home_models
from assets.campaigns import Results, interest_matrix
from assets.dbt_results import DbtResults
from assets.history import prune_runs
from assets.metadata import DATA_VERSION, table
from assets.partitions import sync_partitions
from resources.dbt import DbtResource, dbt_assets
from tagging_platform.activation.publishing.targets import finish_requests
from tagging_platform.core.fingerprints import fingerprint
from tagging_platform.marts.build.marts_build import MartsBuild
from tagging_platform.marts.dbt_project import DbtProject
from tagging_platform.marts.freshness import published_database
from tagging_platform.marts.predictions.click_model import VERSION
from tagging_platform.operations.pipeline.checks import require_sound_sources

# Building and copying the marts share a lock, and a run that waits in the queue holds no process.
POOL = "tagging_marts"


@dg.asset(
    group_name="modelling",
    kinds={"parquet"},
    deps=[interest_matrix, "certified_tagger", "state"],
    pool=POOL,
    check_specs=[check.spec for check in checks.OF_SOURCES],
    output_required=False,
)
def mart_sources(context: dg.AssetExecutionContext, marts: dg.ResourceParam[MartsBuild]) -> Results:
    """The state and the lake at one moment, after rebuilding partitions whose inputs changed."""
    sources = marts.sources
    _record_rebuilt_partitions(context, marts)
    results = [check.evaluate(marts.home, sources) for check in checks.OF_SOURCES]
    if all(result.passed for result in results):
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(sources.inputs),
            metadata={
                "campaigns": sources.campaigns,
                "campaigns_rebuilt": len(sources.rebuilt),
                "sensitive_events_left_out": marts.lasting_sources.events_left_out,
            },
        )
    yield from results


@dg.asset(
    group_name="modelling",
    kinds={"scipy"},
    deps=[mart_sources],
    code_version=VERSION,
    pool=POOL,
)
def click_model(
    context: dg.AssetExecutionContext, marts: dg.ResourceParam[MartsBuild]
) -> dg.MaterializeResult[None]:
    """The click model, fitted on the frozen sources, with its backtest and its predictions."""
    _ensure_frozen(context, marts)
    made = marts.sources.predictions
    weights = pl.DataFrame(made.weights)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(fingerprint(VERSION, weights.rows())),
        metadata={
            "version": VERSION,
            "verdict": made.verdict,
            "coefficients": table(weights),
            "backtest": table(pl.DataFrame(made.rankers)),
        },
    )


def build_mart_assets(project: DbtProject) -> list[dg.AssetsDefinition]:
    """Builds the marts' assets from dbt's manifest, which is kept in the home."""
    fresh_for = timedelta(days=project.home.settings.marts.fresh_days)

    @dbt_assets(project, POOL)
    def dbt_models(
        context: dg.AssetExecutionContext, dbt: DbtResource, marts: dg.ResourceParam[MartsBuild]
    ) -> Iterator[Any]:
        _ensure_frozen(context, marts)
        # Models that are chosen by hand are built afresh, and they may read any other.
        marts.may_reuse = not context.assets_def.is_subset
        results = DbtResults(context, marts.plan)
        yield from results.of_compiled_sql(marts.run_compiled_sql())
        if marts.unbuilt:
            with marts.leaving_to_dbt() as arguments:
                yield from results.of_dbt(dbt.stream(arguments, project, context, marts.adopt))
        yield from results.of_reused()

    @dg.asset(
        group_name="marts",
        kinds={"duckdb", "parquet"},
        deps=[key for key in dbt_models.keys if key.path[0] == "marts"],
        check_specs=[home_models.CHECK],
        pool=POOL,
        freshness_policy=dg.FreshnessPolicy.time_window(2 * fresh_for, warn_window=fresh_for),
    )
    def published_marts(
        context: dg.AssetExecutionContext,
        marts: dg.ResourceParam[MartsBuild],
        duckdb: DuckDBResource,
    ) -> Results:
        """The DuckDB file and Parquet for BI tools. A failed build leaves the last good ones."""
        _ensure_frozen(context, marts)
        marts.run_dbt()
        check = home_models.add_home_models(context, marts)
        with duckdb.get_connection() as connection:
            rows = marts.export(connection)
        marts.publish()
        _record_unselected_models(context, marts, dbt_models.keys)
        finish_requests(marts.home)
        prune_runs(context.instance, marts.home.settings.serve.keep_runs)
        yield dg.MaterializeResult(
            metadata={
                "path": dg.MetadataValue.path(published_database(marts.home)),
                "models_built": len(marts.plan.stale),
                "models_reused": len(marts.plan.reused),
                "preview": table(pl.DataFrame({"mart": list(rows), "rows": list(rows.values())})),
            },
        )
        yield check

    return [mart_sources, click_model, dbt_models, published_marts]


def _ensure_frozen(context: dg.AssetExecutionContext, marts: MartsBuild) -> None:
    """A run that left out `mart_sources` freezes them anyway: sensitive reading does not last."""
    if not marts.is_frozen:
        _record_rebuilt_partitions(context, marts)
        require_sound_sources(marts.home, marts.sources)
        left_out = {"sensitive_events_left_out": marts.lasting_sources.events_left_out}
        context.log_event(dg.AssetMaterialization(mart_sources.key, metadata=left_out))


def _record_unselected_models(
    context: dg.AssetExecutionContext, marts: MartsBuild, models: Iterable[dg.AssetKey]
) -> None:
    """A run of only some assets still builds whatever it needs to publish."""
    selected = context.run.asset_selection
    for key in models:
        if selected and key not in selected and (name := key.path[-1]) in marts.plan.stale:
            version = {DATA_VERSION: marts.plan.versions[name]}
            context.log_event(dg.AssetMaterialization(key, tags=version))


def _record_rebuilt_partitions(context: dg.AssetExecutionContext, marts: MartsBuild) -> None:
    if any(marts.sources.refreshed.values()):
        sync_partitions(context.instance, marts.home)
    for asset, keys in marts.sources.refreshed.items():
        for key in keys:
            context.log_event(dg.AssetMaterialization(asset, partition=key))
    if marts.sources.rebuilt:
        # Dagster noted the inputs' versions when the step began, and would show the sources as
        # older than these partitions. The method is private, and a test pins it.
        context.get_step_execution_context().wipe_input_asset_version_info(interest_matrix.key)
