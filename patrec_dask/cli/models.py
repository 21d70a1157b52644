"""`patrec model`: what an archive has learned, generation by generation."""

from pathlib import Path
from typing import Annotated

import typer

from patrec_dask.cli.options import Out, Scheduler, count
from patrec_dask.errors import UsageError

app = typer.Typer(help="List, go back to, or export what was learned.", no_args_is_help=True)


@app.command("list")
def list_generations(out: Out) -> None:
    """Show every generation. The last is in use."""
    from patrec_dask.store.generations import generation_numbers, read_generation
    from patrec_dask.store.out import Out

    folder = Out.existing(out)
    for number in generation_numbers(folder):
        generation = read_generation(folder, number)
        taught = generation.model.names.is_taught.tolist() if generation.model else []
        reader = generation.borrowed.reader or "as shipped"
        typer.echo(
            f"{number}: {count(len(taught), 'cluster')}, {sum(taught):,} taught; "
            f"reader {reader}. {generation.remark}".strip()
        )


@app.command()
def use(
    out: Out,
    generation: Annotated[int | None, typer.Argument(min=1, show_default="the one before")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Go back to an earlier generation and its reader, and write the results again."""
    from patrec_dask.cli.running import run_flow
    from patrec_dask.stages.run import Job
    from patrec_dask.store.out import Out
    from patrec_dask.teaching.models import go_back

    job = Job.of_last_run(Out.existing(out), scheduler)
    go_back(job.out, generation, job.word_list, job.settings.learning.of_classifier)
    settings = job.settings.model_copy(update={"clusters": None})
    run_flow(
        job, "process_archive.process_archive", job.archive.location, job.out.location, settings
    )


@app.command()
def export(out: Out, file: Annotated[Path, typer.Argument(help="The file to write.")]) -> None:
    """Write what was taught as one file, for `patrec run --model` on another archive."""
    from patrec_dask.store.published import Published
    from patrec_dask.teaching.models import taught_model

    model = taught_model(Published(out))
    try:
        with file.open("xb") as stream:
            stream.write(model.to_bytes())
    except OSError as error:
        raise UsageError(
            f"{file} cannot be written ({error.strerror}); choose another name."
        ) from error
    typer.echo(f"Wrote {file}: the reader and {count(len(model.texts), 'named glyph')}.")
