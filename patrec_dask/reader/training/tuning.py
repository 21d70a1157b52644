"""Tune a reader on an archive's own lines. It needs no fonts."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

from patrec_dask.reader.lines import CutLine
from patrec_dask.reader.model import Reader
from patrec_dask.reader.strips import Kind
from patrec_dask.reader.training.examples import Example, Examples
from patrec_dask.reader.training.export import describe
from patrec_dask.reader.training.fit import fit
from patrec_dask.reader.training.measure import measure
from patrec_dask.reader.training.network import load_weights
from patrec_dask.reader.training.prose import Prose
from patrec_dask.reader.training.recipe import finish

ROWS, RATE = 8, 0.0015


class Tuned(NamedTuple):
    reader: bytes
    weights: bytes


class _OwnExamples(Examples):
    """The archive's lines, with enough clutter and nonsense that the reader still knows them."""

    def rendered(self, width: int) -> Example:
        random, chance = self.random, self.random.random()
        if chance < 0.04:
            return self.clutter(width)
        short = [
            line for line in random.choices(self.real_lines, k=12) if line.ink.shape[1] < width
        ]
        if not short:
            return self.clutter(min(width, 40))
        example = self.worn(max(short, key=lambda line: line.ink.shape[1]), width)
        return Example(example.ink[::-1], Kind.OTHER_SCRIPT) if chance < 0.08 else example

    def worn(self, line: CutLine, width: int) -> Example:
        # These lines are spelled as the archive's users want, so nothing in them is conflated.
        return replace(super().worn(line, width), is_real=False)


def tune(weights: bytes, caution: float, lines: Sequence[CutLine], steps: int) -> Tuned:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "start.npz").write_bytes(weights)
        known = load_weights(folder / "start.npz").alphabet
        alphabet = known + "".join(sorted({c for line in lines for c in line.text} - set(known)))
        network, random = load_weights(folder / "start.npz", alphabet), Random(0)
        examples = _OwnExamples({}, Prose(alphabet, [], random), list(lines), random)
        fit(network, examples, folder / "checkpoint.pt", steps, ROWS, RATE)
        reader = finish(network, examples, folder)
        describe(reader, caution=str(caution))
        return Tuned(reader.read_bytes(), reader.with_suffix(".npz").read_bytes())


def error_rate(reader: bytes, lines: Sequence[CutLine]) -> float:
    return measure(Reader(reader), lines).character_error_rate
