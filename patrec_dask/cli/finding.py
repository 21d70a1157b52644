"""`patrec find`: where else a picture appears."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from patrec_dask.cli.options import SOME_FAILED, Out, Scheduler, count, show_list

_MORE = "More options"


def find(
    out: Out,
    image: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="A stamp, signature or word. Repeat it to average examples."
        ),
    ] = None,
    box: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE,PAGE,X,Y,W,H", help="Or a box on a page of the archive."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="SCORE", help="The least score, up to 1.")
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For the pictures.", show_default="OUT/found.html"),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="word, mark, or a method such as sift.", rich_help_panel=_MORE
        ),
    ] = None,
    on: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="What a measure sees, such as canny.", rich_help_panel=_MORE
        ),
    ] = None,
    pieces: Annotated[
        bool,
        typer.Option("--pieces", help="Have a measure match in pieces.", rich_help_panel=_MORE),
    ] = False,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", help="Processes on this machine.", rich_help_panel=_MORE),
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """List each place where a picture appears, as CSV, best first."""
    from patrec_dask.export.tables import as_cell, write_table
    from patrec_dask.search.found import FOUND_COLUMNS
    from patrec_dask.settings import Search, from_flags
    from patrec_dask.stages.find import find, keep_report

    search = from_flags(
        Search,
        method=method and method.lower(),
        on=on and on.lower(),
        pieces=pieces,
        threshold=threshold,
        workers=workers,
        scheduler=scheduler,
    )
    found = find(out, image or [], box or [], search)
    write_table(sys.stdout, FOUND_COLUMNS, ((as_cell(file), *rest) for file, *rest in found.rows()))
    nearly = f", and nearly in {len(found.near_misses)} more (see --threshold)" * bool(
        found.near_misses
    )
    typer.echo(f"Found this {found.sought} in {count(len(found.hits), 'place')}{nearly}.", err=True)
    if found.failures:
        show_list(
            "Could not be searched:",
            (f"{f}, page {n}: {why}" for f, n, why in found.failures),
            err=True,
        )
    typer.echo(f"Pictures: {keep_report(out, found, report)}", err=True)
    raise typer.Exit(SOME_FAILED * bool(found.failures))
