"""Commands that read a few pages at once, in this process."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from patrec_dask.cli.options import SOME_FAILED, Classifier, Config
from patrec_dask.errors import UnreadableError, UsageError


def read(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Images or PDFs.")],
    config: Config = None,
    classifier: Classifier = None,
) -> None:
    """Print the text of some files, with a form feed between pages."""
    from patrec_dask.page import Finding
    from patrec_dask.recognise.files import read_pages
    from patrec_dask.settings import load_settings

    settings = load_settings(config, **{"recognition.handprint": classifier}).recognition
    for file in files:
        _require_file(file)
    separator, has_failed = "", False
    for file in files:
        for number, page in enumerate(read_pages(file, settings), 1):
            if isinstance(page, UnreadableError):
                has_failed = True
                typer.secho(str(page), fg="red", err=True)
            elif page.finding not in (Finding.NONE, Finding.BORN_DIGITAL):
                typer.secho(f"{file}, page {number}: {page.finding}", fg="yellow", err=True)
            sys.stdout.write(separator + ("" if isinstance(page, UnreadableError) else page.text))
            sys.stdout.flush()
            separator = "\f"
    raise typer.Exit(SOME_FAILED * has_failed)


def inspect(
    file: Annotated[Path, typer.Argument(help="An image or a PDF.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the pictures.")],
    page: Annotated[int, typer.Option(min=1, help="Which page.")] = 1,
    config: Config = None,
) -> None:
    """Draw each step in the reading of one page."""
    from patrec_dask.archive.documents import draw
    from patrec_dask.recognise.files import opened
    from patrec_dask.report.steps import steps
    from patrec_dask.settings import load_settings

    settings = load_settings(config).recognition
    _require_file(file)
    with opened(file) as document:
        if page > len(document):
            raise UsageError(f"{file} ends at page {len(document)}; give a lower --page.")
        scan = draw(document, page, settings.cleaning.needs_colour)
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, content in steps(scan, settings):
            (out / name).write_bytes(content)
            typer.echo(out / name)
    except OSError as error:
        raise UsageError(
            f"{out} cannot be written ({error.strerror}); choose another --out."
        ) from error


def _require_file(path: Path) -> None:
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name its files, or use `patrec run`.")
    if not path.exists():
        raise UsageError(f"{path} does not exist; check the name.")
