"""The main job: an archive of scans in; text, an atlas of its glyphs and a report out."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import ParamSpec, TypeVar, cast

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from patrec_dask.errors import DamagedError
from patrec_dask.flows.server import IS_UNWATCHED
from patrec_dask.flows.watching import final_state, show_results, showing_progress
from patrec_dask.settings import Settings
from patrec_dask.stages.classify import classify
from patrec_dask.stages.cluster import cluster
from patrec_dask.stages.export import export
from patrec_dask.stages.extract import extract
from patrec_dask.stages.plan import plan
from patrec_dask.stages.publish import Summary, publish
from patrec_dask.stages.publish.findings import Findings
from patrec_dask.stages.run import Job, Run, start_run
from patrec_dask.stages.sort import sort
from patrec_dask.stages.train import train

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def stage(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """One Prefect task a stage, with Dask futures inside: a task a page costs 30 times more."""
    as_task = task(cache_policy=NO_CACHE, persist_result=False)
    return cast(Callable[Arguments, Result], as_task(function))


@flow(name="process-archive", persist_result=False)
def process_archive(archive: str, out: str, settings: Settings | None = None) -> Summary:
    """Read every scan of an archive, learn its letter shapes, and write the results.

    Args:
        archive: A folder, a ZIP or one file, as a path or a URL.
        out: A new folder for the results, or that of an earlier run, which is brought up to date.
        settings: Every setting has a good default.
    """
    is_watched = not IS_UNWATCHED.get()
    with start_run(Job(archive, out, settings or Settings()), dashboard=is_watched) as run:
        with showing_progress(run) if is_watched else nullcontext():
            summary = mending_damage(run)
        if is_watched:
            show_results(run, summary)
    # Prefect keeps the state, and gives the caller what is in it.
    return cast(Summary, final_state(summary))


def mending_damage(run: Run) -> Summary:
    while True:
        try:
            return run_stages(run)
        except DamagedError as damage:
            run.discard(damage)


def run_stages(run: Run) -> Summary:
    pages = stage(extract)(run, stage(plan)(run))
    clustering = stage(cluster)(run, pages.catalogue)
    generation = stage(train)(run, clustering)
    outcomes = stage(classify)(run, pages.catalogue, generation, clustering.labels)
    without_pdf = stage(export)(run, pages, generation)
    sorting = stage(sort)(run, pages.catalogue, clustering.labels)
    return stage(publish)(run, Findings(pages, generation, outcomes, without_pdf, sorting))
