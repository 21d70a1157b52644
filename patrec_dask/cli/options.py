"""What several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

SOME_FAILED = 3  # the exit status of a command that finished, though some files or pages did not
LISTED = 10  # files that a summary names

Out = Annotated[
    str, typer.Argument(metavar="OUT", help="The results of `patrec run`.", show_default=False)
]
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")]
Classifier = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="From `patrec evaluate --save`, to read hand-printed forms."),
]
StopBy = Annotated[
    str | None, typer.Option(metavar="HH:MM", help="Publish what was read by this hour.")
]
TimeZone = Annotated[
    str | None,
    typer.Option(
        "--timezone", metavar="ZONE", help="Such as Europe/Oslo.", show_default="this machine's"
    ),
]
PageGroups = Annotated[int | None, typer.Option(metavar="K", help="Groups of like pages.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")
]


def names_in(*typed: str) -> list[str]:
    """Names as people type them: in any case, parted by commas or spaces."""
    return " ".join(typed).lower().replace(",", " ").replace("_", "-").split()


def show_list(title: str, lines: Iterable[str], most: int = LISTED, err: bool = False) -> None:
    from patrec_dask.archive.locations import printable

    everything = [*map(printable, lines)]
    more = [f"and {len(everything) - most:,} more"] * (len(everything) > most)
    typer.echo("\n  ".join([title, *everything[:most], *more]), err=err)


def count(amount: int, thing: str) -> str:
    return f"{amount:,} {thing}{'s' * (amount != 1)}"


def unmatched(transcriptions: list[str]) -> str:
    from patrec_dask.archive.locations import printable

    some = count(len(transcriptions), "transcription")
    return f"{some} fitted no page, such as {printable(transcriptions[0])}."
