"""Commands that teach patrec to read better."""

from pathlib import Path
from typing import Annotated

import typer

from patrec_dask.errors import UsageError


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
    try:
        from patrec_dask.reader.training.recipe import Recipe, train
    except ModuleNotFoundError as error:
        raise UsageError(
            f"Training needs {error.name}; install patrec with its `train` extra."
        ) from error
    typer.echo(train(Recipe(fonts, lines or [], prose, start, steps, rows, rate), out))
