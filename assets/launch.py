"""Runs the jobs in this process, for the command line. They show in the Dagster UI all the same."""

import io
from collections.abc import Collection, Mapping, Sequence
from contextlib import redirect_stdout
from uuid import uuid4

import dagster as dg

from assets.alerts import FROM_COMMAND_LINE
from assets.definitions import definitions_for
from assets.jobs import campaigns_job, learning_job, marts_job, publishing_job, write_back_job
from assets.partitions import sync_partitions, tags_of_runs
from tagging_platform.activation.publishing.targets import Target
from tagging_platform.core.errors import InputError, PlatformError
from tagging_platform.storage.dagster_instance import prepare_dagster_home
from tagging_platform.storage.home import Home

_SILENT = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Launcher:
    """Each method raises `PlatformError` if its run fails."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.definitions = definitions_for(home)
        # Dagster makes its tables on first use, and two processes doing that at once collide.
        with home.local_lock("dagster_instance"):
            self.instance = dg.DagsterInstance.from_config(str(prepare_dagster_home(home)))

    def close(self) -> None:
        self.instance.dispose()

    def run_campaigns(self, due: Collection[str], assets: Sequence[str] | None = None) -> None:
        """Materialises `assets`, or all that are partitioned by campaign, for the due ones."""
        for tags in tags_of_runs(sync_partitions(self.instance, self.home), due):
            if self.home.settings.workers.broker_url:
                self._send_to_workers(tags, assets)
            else:
                self._execute(campaigns_job.name, tags, assets)

    def learn_from_reviews(self) -> None:
        self._execute(learning_job.name, {}, None)

    def build_marts(self) -> None:
        self._execute(marts_job.name, {}, None)

    def write_back(self) -> None:
        self._execute(write_back_job.name, {}, None)

    def publish_to(self, target: Target) -> None:
        self._execute(publishing_job.name, {}, [target.value])

    def _send_to_workers(self, tags: Mapping[str, str], assets: Sequence[str] | None) -> None:
        job = dg.build_reconstructable_job(__name__, job_for_workers.__name__)
        with dg.execute_job(
            job,
            self.instance,
            run_config=_SILENT,
            tags={**tags, FROM_COMMAND_LINE: ""},
            asset_selection=_keys(assets),
        ) as result:
            if not result.success:
                raise _failure_of(result)

    def _execute(self, job: str, tags: Mapping[str, str], assets: Sequence[str] | None) -> None:
        run_id = str(uuid4())
        try:
            # dagster-dbt echoes dbt's log to stdout, which is kept for results.
            with redirect_stdout(io.StringIO()):
                self.definitions.resolve_job_def(job).execute_in_process(
                    run_config=_SILENT,
                    instance=self.instance,
                    run_id=run_id,
                    tags={**tags, FROM_COMMAND_LINE: ""},
                    asset_selection=_keys(assets),
                )
        except dg.DagsterExecutionInterruptedError:
            raise KeyboardInterrupt from None
        except (dg.DagsterError, dg.Failure) as error:
            cause = getattr(error, "user_exception", None)
            if isinstance(cause, PlatformError):
                raise cause from None
            reason = cause or self._blocking_checks(run_id) or error
            raise PlatformError(f"The job {job} failed: {reason}") from error

    def _blocking_checks(self, run_id: str) -> str:
        """Explains the checks that stopped the run, which Dagster's error only names."""
        entries = self.instance.all_logs(run_id, dg.DagsterEventType.ASSET_CHECK_EVALUATION)
        checks = (entry.get_dagster_event().asset_check_evaluation_data for entry in entries)
        return "\n".join(
            f"the check {check.check_name} did not pass. {check.description}"
            for check in checks
            if check.blocking and check.description and not check.passed
        )


def job_for_workers() -> dg.JobDefinition:
    """Each worker calls this by name, to make the job for itself."""
    return definitions_for(Home.open()).resolve_job_def(campaigns_job.name)


def _keys(assets: Sequence[str] | None) -> list[dg.AssetKey] | None:
    return [dg.AssetKey(name) for name in assets] if assets else None


def _failure_of(result: dg.JobExecutionResult) -> PlatformError:
    """A worker's error comes back as text, with the name of its class."""
    for event in result.all_events:
        if event.is_step_failure and (error := event.step_failure_data.error):
            cause = error.cause or error
            kind = InputError if cause.cls_name == InputError.__name__ else PlatformError
            return kind(f"{event.step_key} failed: {cause.message.partition(': ')[2].strip()}")
    return PlatformError(f"The run {result.run_id} failed. Its log is in the Dagster UI.")
