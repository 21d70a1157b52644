"""The main job, and the commands that run a flow again on its OUT."""

import logging
import os
import pkgutil
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from patrec_dask.cli.options import (
    SOME_FAILED,
    Classifier,
    Config,
    Out,
    PageGroups,
    Scheduler,
    StopBy,
    TimeZone,
    count,
    names_in,
    show_list,
)
from patrec_dask.cli.status import show_what_is_due
from patrec_dask.errors import RunStoppedError

if TYPE_CHECKING:
    from patrec_dask.stages.run import Job

_MORE = "More options"


def run(
    archive: Annotated[str, typer.Argument(help="A folder, a ZIP or one file; a path or a URL.")],
    out: Annotated[str, typer.Option("--out", metavar="OUT", help="The folder for the results.")],
    export: Annotated[
        str | None,
        typer.Option(metavar="FORMATS", help="Any of txt,alto,hocr,page,pdf.", show_default="txt"),
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", help="Processes on this machine.", show_default="one a core"),
    ] = None,
    config: Config = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would be done.")
    ] = False,
    clusters: Annotated[
        int | None, typer.Option(metavar="K", help="Glyph clusters.", rich_help_panel=_MORE)
    ] = None,
    page_groups: PageGroups = None,
    stop_by: StopBy = None,
    timezone: TimeZone = None,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A model taught on another archive.", rich_help_panel=_MORE
        ),
    ] = None,
    classifier: Classifier = None,
    scheduler: Scheduler = None,
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Read only these files.", rich_help_panel=_MORE),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="Pass over these files.", rich_help_panel=_MORE),
    ] = None,
    relearn: Annotated[
        bool, typer.Option("--relearn", help="Make new clusters now.", rich_help_panel=_MORE)
    ] = False,
    allow_removals: Annotated[
        bool,
        typer.Option(
            "--allow-removals", help="Go on though most files are gone.", rich_help_panel=_MORE
        ),
    ] = False,
) -> None:
    """Read an archive. Run it again to carry on, or to take in what has changed."""
    from patrec_dask.settings import load_settings
    from patrec_dask.stages.run import Job

    settings = load_settings(
        config,
        export=None if export is None else names_in(export),
        workers=workers,
        clusters=clusters,
        page_groups=page_groups,
        stop_by=stop_by,
        timezone=timezone,
        scheduler=scheduler,
        include=include or None,
        exclude=exclude or None,
        relearn=relearn or None,
        allow_removals=allow_removals or None,
        **{
            "learning.model": model and model.resolve(),
            "recognition.handprint": classifier and classifier.resolve(),
        },
    )
    job = Job(archive, out, settings)
    if dry_run:
        show_what_is_due(job)
        return
    run_flow(
        job, "process_archive.process_archive", job.archive.location, job.out.location, settings
    )


def apply(out: Out, scheduler: Scheduler = None) -> None:
    """Run again with the archive and settings of the last run, as after new labels."""
    from patrec_dask.stages.run import Job
    from patrec_dask.store.out import Out

    job = Job.of_last_run(Out.existing(out), scheduler)
    run_flow(
        job, "process_archive.process_archive", job.archive.location, job.out.location, job.settings
    )


def sort(out: Out, page_groups: PageGroups = None, scheduler: Scheduler = None) -> None:
    """Group the pages, name their kinds and mark duplicates again. `run` does this too."""
    from patrec_dask.stages.run import Job
    from patrec_dask.store.out import Out

    job = Job.of_last_run(Out.existing(out))
    run_flow(job, "sort_pages.sort_pages", job.out.location, page_groups, scheduler)


def run_flow(job: "Job", flow: str, *parameters: object) -> None:
    """Run a flow, named as `module.function`, and end the command with its summary."""
    from patrec_dask.store.lease import refuse_if_held

    job.refuse_if_empty()
    refuse_if_held(job.out)
    # Prefect's and Dask's own logs would bury the one sentence that says what went wrong.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")
    logging.getLogger(__name__).info("Starting Prefect and Dask")

    def get_ready() -> None:
        from patrec_dask.stages.runtime.forking import start_fork_server

        if not job.settings.scheduler and job.settings.cluster == "local":
            start_fork_server()
        pkgutil.resolve_name(name)

    name = f"patrec_dask.flows.{flow}"
    try:
        from patrec_dask.flows.server import prefect_server

        with prefect_server(meanwhile=get_ready):
            summary = pkgutil.resolve_name(name)(*parameters)
    except BaseException as error:
        if not isinstance(error, KeyboardInterrupt) and type(error).__name__ != "TerminationSignal":
            raise
        raise RunStoppedError(
            "Stopped. Finished pages are kept: run the same command again to carry on."
        ) from None
    _show_summary(summary, job)
    raise typer.Exit(SOME_FAILED * bool(summary["pages"]["failed"] or summary["without_pdf"]))


def _show_summary(summary: Mapping[str, Any], job: "Job") -> None:
    pages, out = summary["pages"], summary["out"]
    typer.secho(
        f"{count(pages['found'], 'page')}: {pages['read']:,} read, {pages['blank']:,} blank, "
        f"{pages['failed']:,} failed; {pages['reused']:,} reused from earlier runs.",
        bold=True,
    )
    if pages["waiting"]:
        typer.echo(
            f"Stopped in time, with {count(pages['waiting'], 'page')} left for the next run."
        )
    failures = job.out.note("failures").get("pages", [])
    if failures:
        show_list("Failed:", (f"{f[0]}, page {f[1]}: {f[2]}" for f in failures))
    if summary["without_pdf"]:
        show_list(
            "No PDF could be made of:", (f"{f}: {why}" for f, why in summary["without_pdf"].items())
        )
    if unknown := summary["flagged"].get("unknown_script"):
        typer.echo(
            f"The reader does not know the script of {count(unknown, 'page')}. "
            f"Teach it: patrec label {shlex.quote(out)}"
        )
    if summary["duplicates"]:
        typer.echo(f"Scanned before: {count(summary['duplicates'], 'page')}, marked in pages.csv.")
    if summary["kinds"]:
        typer.echo(f"Kinds: {', '.join(f'{n:,} {kind}' for kind, n in summary['kinds'].items())}.")
    if summary["remark"]:
        typer.echo(summary["remark"])
    typer.echo(f"Results: {', '.join(f'{out}/{form}/' for form in summary['formats'])}")
    typer.echo(f"Report:  {out}/report.html")
