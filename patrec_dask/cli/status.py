"""The state that an OUT is in, and what a run would do about it."""

from typing import TYPE_CHECKING

import typer

from patrec_dask.cli.options import (
    Out,
    count,
    show_list,
)
from patrec_dask.errors import PatrecError, StoreError

if TYPE_CHECKING:
    from patrec_dask.stages.run import Job


def status(out: Out) -> None:
    """Say what is done, stale or failed, and why."""
    from patrec_dask.stages.run import Job
    from patrec_dask.store.catalogue import Catalogue
    from patrec_dask.store.lease import refuse_if_held
    from patrec_dask.store.out import Out

    results = Out.existing(out)
    stored, published = Catalogue.load(results), results.note("published")
    typer.echo(f"Archive: {results.facts()['archive']}")
    typer.echo(f"Done: {count(len(stored.pages), 'page')} in {count(len(stored.shards), 'shard')}")
    try:
        refuse_if_held(results)
        is_finished = published.get("shards") == sorted(stored.shards) and not stored.broken
        typer.echo(
            f"Results: of generation {published['generation']}"
            if is_finished
            else "Results: unfinished; run again to carry on"
        )
    except StoreError:
        typer.echo("Results: a run is under way")
    failures = results.note("failures").get("pages", [])
    show_list(
        f"Failed: {count(len(failures), 'page')}",
        (f"{f[0]}, page {f[1]}: {f[2]}" for f in failures),
        100,
    )
    try:
        show_what_is_due(Job.of_last_run(results))
    except PatrecError as error:
        typer.echo(f"What is stale cannot be told. {error}")


def show_what_is_due(job: "Job") -> None:
    from patrec_dask.stages.due.outlook import outlook

    due = outlook(job)
    for title, files in due.items():
        show_list(title, files)
    if not due:
        typer.echo("Nothing is stale: a run would have nothing to do.")
