"""`patrec serve`: Prefect's UI, with every flow deployed."""

import os
import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from patrec_dask.cli.options import Config, StopBy, TimeZone
from patrec_dask.errors import UsageError


def serve(
    archive: Annotated[
        str | None, typer.Argument(help="An archive to fill the form with, or to schedule.")
    ] = None,
    out: Annotated[
        str | None, typer.Option("--out", metavar="OUT", help="The folder for its results.")
    ] = None,
    cron: Annotated[
        str | None, typer.Option(metavar="WHEN", help="A schedule, such as '0 22 * * *'.")
    ] = None,
    timezone: TimeZone = None,
    stop_by: StopBy = None,
    config: Config = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 4200,
) -> None:
    """Start runs from a browser, or on a schedule. Joins the server in PREFECT_API_URL, if set."""
    from patrec_dask.settings import load_settings
    from patrec_dask.stages.run import Job

    if bool(archive) != bool(out) or (not archive and (cron or stop_by or config)):
        raise UsageError(
            "Give both an ARCHIVE and --out, for the schedule and settings to apply to."
        )
    job = (
        Job(archive, out, load_settings(config, timezone=timezone, stop_by=stop_by))
        if archive and out
        else None
    )
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "ERROR")

    from patrec_dask.flows import serving
    from patrec_dask.flows.server import prefect_server

    wanted = serving.deployments(
        serving.Standing(job.archive.location, job.out.location, job.settings, cron)
        if job
        else None
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), prefect_server(ui_port=port) as server:
        runner = serving.ready_runner(wanted)
        if server.password_file:  # what is not a terminal may well be a log
            shown = server.password if sys.stdout.isatty() else f"in {server.password_file}"
            typer.echo(f"Password: {shown}")
        typer.echo(f"The flows are at {server.page} (Ctrl-C stops them)")
        serving.run_until_stopped(runner)
