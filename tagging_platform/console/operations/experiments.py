"""How a model on trial compares with the one in force, and putting it in force."""

from fastapi import Response

from tagging_platform.console.common import (
    AsAdmin,
    AsViewer,
    PagingQuery,
    api_router,
    page_router,
)
from tagging_platform.console.operations import trials
from tagging_platform.core.pagination import Paged
from tagging_platform.core.records import Record
from tagging_platform.core.text.words import plural
from tagging_platform.tagging import experiments, model_trials
from tagging_platform.tagging.backfill import links_with_pages
from tagging_platform.tagging.experiment_list import ExperimentSummary, list_experiments
from tagging_platform.tagging.models.prices import LIST_PRICES

pages = page_router("/operations")
api = api_router("", "Operations")

_MOST_PAGES_SHOWN = 200


class Promoted(Record):
    """How many links took the experiment's tags."""

    links: int


@pages.get("/models")
def models_page(context: AsViewer, paging: PagingQuery) -> Response:
    return context.page(
        "operations/models.html",
        experiments=get_experiments(context, paging),
        trial_pages=model_trials.TRIAL_PAGES,
        priced_models=list(LIST_PRICES),
    )


@pages.get("/models/{name}")
def comparison_page(context: AsViewer, name: str) -> Response:
    # Read first, so that a trial is never shown as ended with only some of its answers.
    is_running, problem = trials.progress_of(context.home, name)
    return context.page(
        "operations/comparison.html",
        name=name,
        is_running=is_running,
        problem=problem,
        standing=model_trials.standing_of(context.home.state, context.home.settings.model, name),
        sides=compare(context, name),
        pages=model_trials.compare_pages(
            context.home.state, context.home.settings.tagging, name, _MOST_PAGES_SHOWN
        ),
        cost=model_trials.cost_of_trial(context.home.state, name),
        all_pages=len(links_with_pages(context.home.state)),
    )


@pages.post("/models/{name}/promote")
def promote_from_page(context: AsAdmin, name: str) -> Response:
    """Put a model in force."""
    links = plural(promote(context, name).links, "link")
    return context.done("/operations/models", f"It is in force, and {links} took its tags.")


@api.get("/experiments")
def get_experiments(context: AsViewer, paging: PagingQuery) -> Paged[ExperimentSummary]:
    """List the models on trial, the newest first."""
    return list_experiments(context.home.state, paging)


@api.get("/experiments/{name}")
def compare(context: AsViewer, name: str) -> list[experiments.Comparison]:
    """Compare the models in force, first, with an experiment."""
    return experiments.compare(context.home, name)


@api.post("/experiments/{name}/promote")
def promote(context: AsAdmin, name: str) -> Promoted:
    """Put a model in force."""
    with context.home.local_lock("settings"):
        links = experiments.promote(context.home, name)
    context.describe_change(f"The experiment {name}")
    return Promoted(links=links)
