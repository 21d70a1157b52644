"""Commands that teach patrec to read better."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from patrec_dask.cli.options import Out, Scheduler
from patrec_dask.cli.running import run_flow
from patrec_dask.errors import UsageError


def label(
    out: Out,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 0,
    host: Annotated[
        str, typer.Option(help="Beyond loopback, set PATREC_PASSWORD too.")
    ] = "127.0.0.1",
    browser: Annotated[bool, typer.Option(help="Open the pages in a browser.")] = True,
) -> None:
    """Name the archive's letter shapes and correct lines, in the browser."""
    from patrec_dask.web.server import serve

    serve(out, host, port, os.environ.get("PATREC_PASSWORD"), browser and os.isatty(1))


def tune(
    out: Out,
    steps: Annotated[int, typer.Option(min=1, help="How long to train.")] = 3000,
    scheduler: Scheduler = None,
) -> None:
    """Tune the reader on the labels, and read the archive again with it."""
    from patrec_dask.stages.run import Job
    from patrec_dask.store.out import Out

    _require_training_extra()
    job = Job.of_last_run(Out.existing(out))
    run_flow(job, "tune_reader.tune_archive_reader", job.out.location, steps, scheduler)


def train_reader(
    fonts: Annotated[
        Path, typer.Option(metavar="DIR", help="Font files, in a folder for each style.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the checkpoint, the weights and reader.onnx.")
    ],
    lines: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR", help="Real lines: NAME.png with NAME.gt.txt, loose or in ZIPs."
        ),
    ] = None,
    prose: Annotated[
        Path | None, typer.Option(metavar="DIR", help="UTF-8 .txt files of sentences to render.")
    ] = None,
    start: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Weights (.npz) to start from.",
            show_default="the shipped reader's",
        ),
    ] = None,
    steps: Annotated[int, typer.Option(min=1)] = 20_000,
    rows: Annotated[
        int, typer.Option(min=1, help="Rows of about two lines in a step; 192 suits a GPU.")
    ] = 24,
    rate: Annotated[float, typer.Option(min=0, help="The peak learning rate.")] = 0.0013,
) -> None:
    """Train a line reader, on a GPU if there is one. Run it again to resume."""
    _require_training_extra()
    from patrec_dask.reader.training.recipe import Recipe, train

    typer.echo(train(Recipe(fonts, lines or [], prose, start, steps, rows, rate), out))


def _require_training_extra() -> None:
    for module in ("torch", "onnx", "wordfreq"):
        if not find_spec(module):
            raise UsageError(f"Training needs {module}; install patrec with its `train` extra.")
