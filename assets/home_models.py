"""The models in the home's `dbt/models/`.

One step builds them all, and reads the folder afresh. So a new model is published at once, though
it joins the lineage only when Dagster next loads the definitions.
"""

from collections.abc import Iterator

import dagster as dg
import polars as pl

from assets.metadata import table
from resources.dbt import model_key
from tagging_platform.marts.build.home_models import build_home_models, parse_home_models
from tagging_platform.marts.build.home_project import PACKAGE
from tagging_platform.marts.build.marts_build import MartsBuild
from tagging_platform.storage.home import Home

CHECK = dg.AssetCheckSpec(
    "home_models_build",
    asset="published_marts",
    description="Every model in the home's `dbt/models/` builds and passes its tests.",
)


def home_model_specs(home: Home) -> Iterator[dg.AssetSpec]:
    for name, model in parse_home_models(home).models.items():
        yield dg.AssetSpec(
            model_key("marts", name),
            description=model.description or None,
            group_name="home_models",
            kinds={"dbt", "duckdb"},
            deps=[
                model_key("marts" if package == PACKAGE else layer, parent)
                for package, layer, parent in model.parents
            ],
        )


def add_home_models(context: dg.AssetExecutionContext, marts: MartsBuild) -> dg.AssetCheckResult:
    """Builds them, and reports the broken ones in a check that warns."""
    for name in build_home_models(marts):
        status = {"status": "Published"}
        context.log_event(dg.AssetMaterialization(model_key("marts", name), metadata=status))
    # Its own page would otherwise show only the last build in which it worked.
    for name in marts.broken_models.keys() & parse_home_models(marts.home).models.keys():
        status = {"status": f"Not published: {marts.broken_models[name]}"}
        context.log_event(dg.AssetObservation(model_key("marts", name), metadata=status))
    broken = pl.DataFrame(list(marts.broken_models.items()), ["model", "fault"], orient="row")
    return dg.AssetCheckResult(
        check_name=CHECK.name,
        passed=broken.is_empty(),
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"faults": broken.height, "broken_models": table(broken)},
    )
