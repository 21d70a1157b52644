"""Examples packed into rows of one width, with what the network should say of each frame."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from patrec_dask.reader.strips import FRAME, GAP, HEIGHT, join_lines
from patrec_dask.reader.training.examples import Example, Examples

ROW_WIDTH = 1152
UNKNOWN = -1


@dataclass(frozen=True)
class Transcribed:
    """A line's text and its frames, counted through all the rows of a batch."""

    start: int
    frames: int
    text: str
    is_real: bool


@dataclass(frozen=True)
class Batch:
    ink: Tensor  # (rows, 1, HEIGHT, ROW_WIDTH), uint8
    cuts: Tensor  # (rows, ROW_WIDTH): nearness to a cut from 0 to 1, or UNKNOWN
    kinds: Tensor  # (rows, frames): a Kind, or UNKNOWN
    lines: list[Transcribed]
    centres: list[tuple[float, str]]  # of rendered characters, in frames through all the rows


class Batches(IterableDataset[Batch]):
    def __init__(self, examples: Examples, rows: int, seed: int) -> None:
        self.examples, self.rows, self.seed = examples, rows, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        self.examples.random.seed(f"{self.seed}/{worker.id if worker else 0}")
        while True:
            yield pack([self._fill_row() for _ in range(self.rows)])

    def _fill_row(self) -> list[Example]:
        examples, random = self.examples, self.examples.random
        row: list[Example] = []
        room = ROW_WIDTH - GAP - FRAME
        while room > 64:
            if not row and examples.real_lines and random.random() < 0.7:
                row.append(examples.real(room))
            else:
                is_short = random.random() < 0.2  # page numbers, headings, table cells
                row.append(
                    examples.rendered(min(room, random.randint(40, 200) if is_short else 800))
                )
            room -= row[-1].ink.shape[1] + GAP + FRAME
        return row


def pack(rows: list[list[Example]]) -> Batch:
    ink = np.zeros((len(rows), 1, HEIGHT, ROW_WIDTH), np.uint8)
    cuts = np.full((len(rows), ROW_WIDTH), UNKNOWN, np.float32)
    kinds = np.full((len(rows), ROW_WIDTH // FRAME), UNKNOWN, np.int64)
    lines: list[Transcribed] = []
    centres: list[tuple[float, str]] = []
    for number, row in enumerate(rows):
        strip, starts = join_lines([example.ink for example in row])
        ink[number, 0, :, : strip.shape[1]] = strip
        for example, start in zip(row, starts.tolist(), strict=True):
            width = example.ink.shape[1]
            first, frames = start // FRAME, -(-width // FRAME)
            kinds[number, first : first + frames] = example.kind
            if example.cuts is not None and len(example.cuts):
                distance = np.abs(np.arange(width)[:, None] + 0.5 - example.cuts).min(axis=1)
                cuts[number, start : start + width] = np.exp(-0.5 * distance**2)
            elif example.centres is not None and len(example.centres) > 1:
                # Without these, tuning would let the cuts drift. Midway is near enough.
                between = (example.centres[1:] + example.centres[:-1]) / 2
                cuts[number, start + example.centres.astype(int).clip(0, width - 1)] = 0
                cuts[number, start + between.astype(int).clip(0, width - 1)] = 0.6
            if example.text and example.centres is not None:
                places = (number * ROW_WIDTH + start + example.centres) / FRAME
                centres += zip(places.tolist(), example.text.replace(" ", ""), strict=True)
            if example.text is not None:
                first += number * kinds.shape[1] - 1
                lines.append(Transcribed(first, frames + 2, example.text, example.is_real))
    return Batch(
        torch.from_numpy(ink), torch.from_numpy(cuts), torch.from_numpy(kinds), lines, centres
    )
