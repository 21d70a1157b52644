"""Find the white corridors that part columns, and tell them from those inside tables and lists."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import cv2
import numpy as np

from patrec_dask.imaging.arrays import morph_mask
from patrec_dask.layout.boxes import Boxes
from patrec_dask.layout.fragments import Fragments
from patrec_dask.page import Floats, Integers, Mask

CELLS_A_LETTER = 4
NARROWEST_COLUMN = 13  # letter sizes


class Parts(Enum):
    """What a gutter parts."""

    COLUMNS = auto()
    CELLS = auto()
    LEFT_MARGIN = auto()
    RIGHT_MARGIN = auto()


@dataclass(frozen=True)
class Gutter:
    x: float
    top: float
    bottom: float
    width: float = 0
    parts: Parts = Parts.COLUMNS

    def is_beside(self, boxes: Boxes) -> Mask:
        return (boxes.y >= self.top) & (boxes.y <= self.bottom)

    def is_between(self, first: Boxes, second: Boxes) -> Mask:
        is_beside = self.is_beside(first) | self.is_beside(second)
        return is_beside & (first.x < self.x) & (second.x > self.x)


def find_gutters(fragments: Fragments, size: float, rules: Mask) -> list[Gutter]:
    """`rules` are the page's level rules, at which a gutter ends."""
    word_gap = _word_gap(fragments, size)
    gutters: list[Gutter] = []
    for corridor, support in _corridors(fragments, size, rules):
        if not any(_repeats(corridor, gutter, fragments) for gutter in gutters):
            gutter = _measure(corridor, fragments, size)
            # A few spaces fall under one another by chance, above all in typescript.
            if gutter and (support >= 14 or support * (gutter.width / word_gap - 1) >= 7):
                gutters.append(gutter)
    # The numbers of a list belong to its entries, which are as wide as their column.
    labels = _judge(gutters, fragments, size, narrowest=4 * size)
    gutters = [g for g in labels if g.parts is not Parts.CELLS or g.width > 3 * size]
    return _judge(gutters, fragments, size, NARROWEST_COLUMN * size)


def uncut_links(fragments: Fragments, gutters: list[Gutter]) -> tuple[Integers, Integers]:
    a, b = fragments.links
    first, second = fragments.boxes[a], fragments.boxes[b]
    is_cut = np.zeros(len(a), bool)
    for gutter in gutters:
        is_cut |= gutter.is_between(first, second)
    return a[~is_cut], b[~is_cut]


def _word_gap(fragments: Fragments, size: float) -> float:
    """A usual space. Where spaces are narrow they lie inside fragments, and few links remain."""
    a, b = fragments.links
    gaps = fragments.boxes.left[b] - fragments.boxes.right[a]
    gaps = gaps[gaps > 0.8 * size]
    if len(gaps) * 10 * size < fragments.boxes.width.sum() * 0.6:
        return 0.8 * size
    return min(float(np.median(gaps)), 2 * size) if len(gaps) else size


def _corridors(fragments: Fragments, size: float, rules: Mask) -> list[tuple[Gutter, int]]:
    """Upright white runs, with the number of words that start or end beside each; best first."""
    cell = size / CELLS_A_LETTER
    words = fragments.boxes[fragments.are_words & (fragments.sizes > 0.55 * size)]
    shape = int(rules.shape[0] / cell) + 2, int(rules.shape[1] / cell) + 2
    blocked = np.zeros(shape, bool)
    for left, top, right, bottom in np.round(words.rows() / cell).astype(int).tolist():
        blocked[top:bottom, left:right] = True
    if (ruled := cv2.findNonZero(rules.view(np.uint8))) is not None:
        x, y = (ruled.reshape(-1, 2).T / cell).astype(int)
        blocked[y, x] = True
    blocked = morph_mask(blocked, cv2.MORPH_DILATE, 1, 3)
    runs = np.cumsum(blocked, axis=0, dtype=np.int32)

    rows, reach = (words.y / cell).astype(int)[:, None], np.arange(2, 7)
    found = []
    for edge, offsets in ((words.left, -reach), (words.right, reach - 1)):
        columns = (np.round(edge / cell).astype(int)[:, None] + offsets).clip(0, shape[1] - 1)
        keys = (columns * shape[0] + runs[rows, columns])[~blocked[rows, columns]]
        keys, support = np.unique(keys, return_counts=True)
        for key, count in zip(
            keys[support >= 3].tolist(), support[support >= 3].tolist(), strict=True
        ):
            column, run = divmod(key, shape[0])
            top, bottom = np.searchsorted(runs[:, column], (run, run + 1)).tolist()
            found.append((Gutter((column + 0.5) * cell, top * cell, bottom * cell), count))
    return sorted(found, key=lambda entry: -entry[1])


def _repeats(corridor: Gutter, gutter: Gutter, fragments: Fragments) -> bool:
    slack = 0.05 * (corridor.bottom - corridor.top)
    is_within = gutter.top - slack <= corridor.top and corridor.bottom <= gutter.bottom + slack
    return is_within and abs(corridor.x - gutter.x) < gutter.width


def _measure(corridor: Gutter, fragments: Fragments, size: float) -> Gutter | None:
    """The corridor with its width, or None unless it has words on both sides."""
    boxes = fragments.boxes
    is_near = corridor.is_beside(boxes) & fragments.are_words
    is_left = boxes.x < corridor.x
    rows = (boxes.y / (2 * size)).astype(np.int64)
    widths = []
    for side, distance in (
        (is_left, corridor.x - boxes.right),
        (~is_left, boxes.left - corridor.x),
    ):
        closest = np.full(rows.max() + 1, np.inf)
        np.minimum.at(closest, rows[is_near & side], distance[is_near & side])
        closest = np.sort(closest[np.isfinite(closest)])
        if len(closest) < 2:
            return None
        widths.append(float(closest[len(closest) // 4]))
    return replace(corridor, width=sum(widths))


def _judge(
    gutters: list[Gutter], fragments: Fragments, size: float, narrowest: float
) -> list[Gutter]:
    """Say what each gutter parts, from the text on its two sides."""
    if not gutters:
        return []
    runs = fragments.joined(*uncut_links(fragments, gutters))
    a, b = fragments.links
    judged = []
    for gutter in gutters:
        left, right = _neighbours(gutter, runs, size)
        widths = [
            float(np.quantile(runs.boxes.width[side], 0.6)) if side.any() else 0
            for side in (left, right)
        ]
        parts = Parts.COLUMNS
        if min(widths) < narrowest:
            narrow, wide = (left, right) if widths[0] < widths[1] else (right, left)
            in_step = (
                gutter.is_between(fragments.boxes[a], fragments.boxes[b]).sum()
                >= 0.8 * narrow.sum()
            )
            parts = Parts.CELLS
            if max(widths) >= NARROWEST_COLUMN * size and narrow.any():
                is_smaller = np.median(runs.sizes[narrow]) < 0.8 * np.median(runs.sizes[wide])
                if is_smaller or not in_step:
                    parts = Parts.LEFT_MARGIN if narrow is left else Parts.RIGHT_MARGIN
        judged.append(replace(gutter, parts=parts))
    return judged


def _neighbours(gutter: Gutter, runs: Fragments, size: float) -> tuple[Mask, Mask]:
    """The runs of text that border on a gutter, to its left and to its right."""
    boxes = runs.boxes
    is_beside = gutter.is_beside(boxes) & runs.are_words
    reach = gutter.width + 3 * size

    def within(distance: Floats) -> Mask:
        return is_beside & (distance > -size) & (distance < reach)

    return within(gutter.x - boxes.right), within(boxes.left - gutter.x)
