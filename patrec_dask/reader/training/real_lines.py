"""Scanned lines with transcriptions: pairs of NAME.png and NAME.gt.txt, in folders or ZIPs."""

import io
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from patrec_dask.errors import UsageError
from patrec_dask.reader.lines import CutLine
from patrec_dask.reader.training.alphabet import respell

HELD_OUT = 0.03  # the end of each source, as neighbouring lines come from the same page


def load_real_lines(folders: list[Path], alphabet: str) -> tuple[list[CutLine], list[CutLine]]:
    """Lines to train on, and lines to measure on. Those beyond the alphabet are left out."""
    training: list[CutLine] = []
    held_out: list[CutLine] = []
    for folder in folders:
        before = len(training)
        bundles = (zipfile.Path(path) for path in sorted(folder.rglob("*.zip")))
        sources: list[Path | zipfile.Path] = [folder, *bundles]
        for source in sources:
            lines = [line for line in _pairs(source, alphabet) if set(line.text) <= set(alphabet)]
            split = len(lines) - int(len(lines) * HELD_OUT)
            training += lines[:split]
            held_out += lines[split:]
        if len(training) == before:
            raise UsageError(f"{folder} holds no pair of NAME.png and NAME.gt.txt to train on.")
    return training, held_out


def _pairs(folder: Path | zipfile.Path, alphabet: str) -> Iterator[CutLine]:
    entries = {entry.name: entry for entry in folder.iterdir()}
    for name, entry in sorted(entries.items(), key=lambda item: item[0]):
        if entry.is_dir():
            yield from _pairs(entry, alphabet)
        elif name.endswith(".png") and (truth := entries.get(name[:-4] + ".gt.txt")):
            grey = np.asarray(Image.open(io.BytesIO(entry.read_bytes())).convert("L"))
            yield CutLine(255 - grey, respell(truth.read_text("utf-8-sig"), alphabet))
