"""Examples packed into rows of one width, with what the network should say of each frame."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from patrec_dask.page import Floats, Integers
from patrec_dask.reader.strips import FRAME, GAP, HEIGHT, join_lines
from patrec_dask.reader.training.alphabet import conflate
from patrec_dask.reader.training.examples import Example, Examples

ROW_WIDTH = 1152
REAL_SHARE = 0.7  # of rows, which start with a real line
UNKNOWN = -1


class _Transcribed(NamedTuple):
    """A line's text and its frames, counted through all the rows of a batch."""

    start: int
    frames: int
    text: str


class Texts(NamedTuple):
    """Lines as CTC takes them: each is spelled with the few classes that it holds."""

    starts: Integers
    frames: Integers
    lengths: Integers
    classes: Integers  # (lines, most): the blank, the line's own classes, then UNKNOWN
    targets: Integers  # every line's characters, as columns of `classes`


class Batch(NamedTuple):
    """Only the large parts are tensors: each costs a handshake on its way from a worker."""

    ink: Tensor  # (rows, 1, HEIGHT, ROW_WIDTH), uint8
    cuts: Tensor  # (rows, ROW_WIDTH): nearness to a cut from 0 to 1, or UNKNOWN
    kinds: Tensor  # (rows, frames): a Kind, or UNKNOWN
    real: Texts | None
    rendered: Texts | None
    centres: Integers  # (characters, 2): the frame just before its middle, and its class


class Batches(IterableDataset[Batch]):
    def __init__(self, examples: Examples, rows: int, seed: int) -> None:
        self.examples, self.rows, self.seed = examples, rows, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        self.examples.random.seed(f"{self.seed}/{worker.id if worker else 0}")
        classes = {c: number for number, c in enumerate(self.examples.prose.alphabet, 1)}
        while True:
            yield pack([self._fill_row() for _ in range(self.rows)], classes)

    def _fill_row(self) -> list[Example]:
        examples, random = self.examples, self.examples.random
        row: list[Example] = []
        room = ROW_WIDTH - GAP - FRAME
        while room > 64:
            if not row and examples.real_lines and random.random() < REAL_SHARE:
                row.append(examples.real(room))
            else:
                is_short = random.random() < 0.2  # page numbers, headings, table cells
                row.append(
                    examples.rendered(min(room, random.randint(40, 200) if is_short else 800))
                )
            room -= row[-1].ink.shape[1] + GAP + FRAME
        return row


def pack(rows: list[list[Example]], classes: dict[str, int]) -> Batch:
    ink = np.zeros((len(rows), 1, HEIGHT, ROW_WIDTH), np.uint8)
    cuts = np.full((len(rows), ROW_WIDTH), UNKNOWN, np.float32)
    kinds = np.full((len(rows), ROW_WIDTH // FRAME), UNKNOWN, np.int64)
    real: list[_Transcribed] = []
    rendered: list[_Transcribed] = []
    centres: list[tuple[int, int]] = []
    for number, row in enumerate(rows):
        strip, starts = join_lines([example.ink for example in row])
        ink[number, 0, :, : strip.shape[1]] = strip
        for example, start in zip(row, starts.tolist(), strict=True):
            width = example.ink.shape[1]
            first, frames = start // FRAME, -(-width // FRAME)
            kinds[number, first : first + frames] = example.kind
            if example.cuts is not None and len(example.cuts):
                cuts[number, start : start + width] = _nearness(example.cuts, width)
            elif example.centres is not None and len(example.centres) > 1:
                # Without these, tuning would let the cuts drift. Midway is near enough.
                between = (example.centres[1:] + example.centres[:-1]) / 2
                cuts[number, start + example.centres.astype(int).clip(0, width - 1)] = 0
                cuts[number, start + between.astype(int).clip(0, width - 1)] = 0.6
            if example.text and example.centres is not None:
                places = (number * ROW_WIDTH + start + example.centres) / FRAME
                wanted = [classes[c] for c in example.text if c != " "]
                centres += zip((places - 0.5).astype(int).tolist(), wanted, strict=True)
            if example.text is not None:
                first += number * kinds.shape[1] - 1
                text = conflate(example.text) if example.is_real else example.text
                (real if example.is_real else rendered).append(
                    _Transcribed(first, frames + 2, text)
                )
    return Batch(
        torch.from_numpy(ink),
        torch.from_numpy(cuts),
        torch.from_numpy(kinds),
        _spell(real, classes),
        _spell(rendered, classes),
        np.array(centres, np.int64),
    )


def _nearness(cuts: Floats, width: int) -> Floats:
    """A bell around each cut, a pixel wide."""
    cuts, pixels = np.sort(cuts), np.arange(width) + 0.5
    nearest = cuts[np.searchsorted((cuts[1:] + cuts[:-1]) / 2, pixels)]
    return np.asarray(np.exp(-0.5 * (pixels - nearest) ** 2))


def _spell(lines: list[_Transcribed], classes: dict[str, int]) -> Texts | None:
    if not lines:
        return None
    starts, frames, texts = zip(*lines, strict=True)
    own = [sorted(set(text)) for text in texts]
    table = np.full((len(lines), 1 + max(map(len, own))), UNKNOWN)
    for row, characters in zip(table, own, strict=True):
        row[: 1 + len(characters)] = [0, *(classes[c] for c in characters)]
    targets = [1 + known.index(c) for text, known in zip(texts, own, strict=True) for c in text]
    lengths = np.array([len(text) for text in texts])
    return Texts(np.array(starts), np.array(frames), lengths, table, np.array(targets, np.int64))
