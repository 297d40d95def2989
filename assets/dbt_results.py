"""Reports each dbt model and test, whether it was built by dbt, run from its SQL or reused."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import dagster as dg

from tagging_platform.marts.build.compiled_sql import BuiltModel
from tagging_platform.marts.build.reuse import Plan

_REUSED = {"is_reused": True}
_NOT_NEEDED = {"is_not_needed": True}
_FROM_COMPILED_SQL = {"is_from_compiled_sql": True}


class DbtResults:
    """The step's results for its selection, with data versions. Parents come first."""

    def __init__(self, context: dg.AssetExecutionContext, plan: Plan) -> None:
        self._plan = plan
        self._assets = {key.path[-1]: key for key in context.selected_asset_keys}
        self._checks = {key.name: key for key in context.selected_asset_check_keys}
        # One that nothing had to read is reported too, or Dagster would show it as unsynced.
        self._unreported = {
            name: _REUSED if name in plan.reused else _NOT_NEEDED
            for name in plan.models
            if name not in plan.stale
        }

    def of_compiled_sql(self, models: Iterable[BuiltModel]) -> Iterator[Any]:
        for model in models:
            metadata = {"Execution Duration": model.seconds, **_FROM_COMPILED_SQL}
            yield from self._materialized(model.name, metadata)
            yield from self._passed(model.tests, _FROM_COMPILED_SQL)

    def of_dbt(self, events: Iterable[Any]) -> Iterator[Any]:
        names = {key.to_python_identifier(): name for name, key in self._assets.items()}
        for event in events:
            if isinstance(event, dg.Output) and event.output_name in names:
                yield from self._materialized(names[event.output_name], event.metadata)
            elif isinstance(event, dg.AssetCheckResult):
                self._checks.pop(str(event.check_name), None)
                yield event

    def of_reused(self) -> Iterator[Any]:
        """Their tests passed on the same rows, in the build that was published last."""
        reused = self._plan.reused
        yield from self._unbuilt(self._plan.models)
        tests = [name for name, key in self._checks.items() if key.asset_key.path[-1] in reused]
        yield from self._passed(tests, _REUSED)

    def _unbuilt(self, names: Iterable[str]) -> Iterator[Any]:
        for name in names:
            if metadata := self._unreported.pop(name, None):
                yield from self._materialized(name, metadata)

    def _materialized(self, name: str, metadata: Mapping[str, Any]) -> Iterator[Any]:
        yield from self._unbuilt(self._plan.models[name].parents)
        if key := self._assets.get(name):
            version = dg.DataVersion(self._plan.versions[name])
            yield dg.MaterializeResult(asset_key=key, data_version=version, metadata=metadata)

    def _passed(self, tests: Iterable[str], metadata: Mapping[str, Any]) -> Iterator[Any]:
        for name in tests:
            if key := self._checks.pop(name, None):
                yield dg.AssetCheckResult(
                    asset_key=key.asset_key, check_name=name, passed=True, metadata=metadata
                )
