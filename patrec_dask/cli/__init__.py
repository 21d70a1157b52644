"""The command line. Each command imports what it needs only when it runs, so `--help` is quick."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Callable

import typer

from patrec_dask import __version__
from patrec_dask.cli import (
    evaluating,
    finding,
    labels,
    models,
    pages,
    results,
    running,
    serving,
    status,
    teaching,
)
from patrec_dask.errors import PatrecError

app = typer.Typer(
    help="Turn archives of scanned documents into searchable text.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
PANELS: dict[str, tuple[Callable[..., None], ...]] = {
    "Read": (running.run, serving.serve, pages.read, status.status, pages.inspect),
    "Use the results": (results.search, finding.find, running.sort, results.glyphs, results.score),
    "Teach": (
        teaching.label,
        running.apply,
        teaching.tune,
        teaching.train_reader,
        evaluating.evaluate,
    ),
}
for panel, commands in PANELS.items():
    for command in commands:
        # Whatever is typed after `search` is a query, even if it starts with a dash.
        leniency = {"ignore_unknown_options": command is results.search}
        app.command(rich_help_panel=panel, context_settings=leniency)(command)
app.add_typer(labels.app, name="labels", rich_help_panel="Teach")
app.add_typer(models.app, name="model", rich_help_panel="Teach")


@app.callback(invoke_without_command=True)
def _options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        typer.echo(f"patrec {__version__}")
        raise typer.Exit


def main() -> None:
    # Work is spread over processes; threads within one would only compete with them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # training would crawl on a busy machine
    gc.set_threshold(50_000)  # the imports of a run make millions of objects that all stay
    atexit.register(gc.freeze)  # and need not be searched for garbage at the very end
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%H:%M:%S"))
    log = logging.getLogger("patrec_dask")
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="patrec")
    except PatrecError as error:
        typer.secho(str(error), fg="red", err=True)
        sys.exit(error.exit_status)
