"""Find the white corridors that part columns, and tell them from those inside tables and lists."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import cv2
import numpy as np

from patrec_dask.imaging.arrays import morph_mask
from patrec_dask.layout.boxes import Boxes, quantile_by
from patrec_dask.layout.fragments import Fragments
from patrec_dask.page import Floats, Integers, Mask

CELLS_A_LETTER = 4
NARROWEST_COLUMN = 13  # letter sizes
FOLD = 8  # letter sizes; a gutter this wide may be the fold of a spread, and parts even the heads


class Parts(Enum):
    """What a gutter parts."""

    COLUMNS = auto()
    CELLS = auto()
    LEFT_MARGIN = auto()
    RIGHT_MARGIN = auto()


@dataclass(frozen=True)
class Gutter:
    left: float  # where the text on its left ends
    right: float
    top: float
    bottom: float
    letter_size: float
    parts: Parts = Parts.COLUMNS

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    def is_beside(self, boxes: Boxes) -> Mask:
        return (boxes.y >= self.top) & (boxes.y <= self.bottom)

    def is_between(self, first: Boxes, second: Boxes) -> Mask:
        is_beside = self.is_beside(first) | self.is_beside(second)
        height = np.minimum(first.height, second.height)
        is_headline = (height > 3.5 * self.letter_size) & (second.left - first.right < 1.5 * height)
        return is_beside & (first.x < self.x) & (second.x > self.x) & ~is_headline


def find_gutters(fragments: Fragments, size: float, rules: Mask) -> list[Gutter]:
    """`rules` are the page's level rules, at which a gutter ends."""
    is_tall = fragments.sizes > 0.7 * size
    words = fragments.boxes[fragments.are_words | is_tall & (fragments.counts > 1)]
    space = _usual_space(fragments, size)
    gutters: list[Gutter] = []
    doubtful: list[Gutter] = []
    for corridor, support in _corridors(words, size, rules):
        if any(_holds(gutter, corridor, size) for gutter in gutters):
            continue
        gutter, facing = _measure(corridor, words, size)
        # A few spaces fall under one another by chance, above all in typescript.
        is_wide = facing * (gutter.width / space - 1.2) >= 9
        if facing >= 3 and (
            support >= 12 or (is_wide and _is_clear(gutter, fragments.boxes, facing))
        ):
            gutters.append(gutter)
        elif facing >= 2:
            doubtful.append(gutter)
    gutters += [weak for weak in doubtful if any(_are_in_line(weak, g, size) for g in gutters)]
    gutters = _joined_end_to_end(gutters, size, rules)
    # The numbers of a list belong to its entries, which are as wide as their column.
    labels = _judge(gutters, fragments, size, narrowest=4 * size)
    gutters = [g for g in labels if g.parts is not Parts.CELLS or g.width > 3 * size]
    return _judge(gutters, fragments, size, NARROWEST_COLUMN * size)


def are_parted(first: Boxes, second: Boxes, gutters: list[Gutter]) -> Mask:
    is_parted = np.zeros(len(first), bool)
    for gutter in gutters:
        is_parted |= gutter.is_between(first, second)
    return is_parted


def uncut_links(fragments: Fragments, gutters: list[Gutter]) -> tuple[Integers, Integers]:
    a, b = fragments.links
    is_cut = are_parted(fragments.boxes[a], fragments.boxes[b], gutters)
    return a[~is_cut], b[~is_cut]


def _usual_space(fragments: Fragments, size: float) -> float:
    """About one gap in six between the letters of a line is a space."""
    letters, rows = fragments.letters, fragments.joined(*fragments.links).groups
    order = np.lexsort((letters.left, rows))
    gaps = (letters.left[order[1:]] - letters.right[order[:-1]])[np.diff(rows[order]) == 0]
    return float(np.clip(np.quantile(gaps, 0.9), 0.6 * size, 2 * size)) if len(gaps) else size


def _corridors(words: Boxes, size: float, rules: Mask) -> list[tuple[Gutter, int]]:
    """Upright white runs, with the number of words that start or end beside each; best first."""
    cell = size / CELLS_A_LETTER
    shape = int(rules.shape[0] / cell) + 2, int(rules.shape[1] / cell) + 2
    blocked = np.zeros(shape, bool)
    for left, top, right, bottom in np.round(words.rows() / cell).astype(int).tolist():
        blocked[top:bottom, left:right] = True
    if rules.any():
        x, y = (cv2.findNonZero(rules.view(np.uint8)).reshape(-1, 2).T / cell).astype(int)
        blocked[y, x] = True
    blocked = morph_mask(blocked, cv2.MORPH_DILATE, 1, 3)
    runs = np.cumsum(blocked, axis=0, dtype=np.int32)

    rows, reach = (words.y / cell).astype(int)[:, None], np.arange(2, 7)
    found = []
    for edge, offsets in ((words.left, -reach), (words.right, reach - 1)):
        columns = (np.round(edge / cell).astype(int)[:, None] + offsets).clip(0, shape[1] - 1)
        keys = (columns * shape[0] + runs[rows, columns])[~blocked[rows, columns]]
        keys, support = np.unique(keys, return_counts=True)
        for key, count in np.column_stack([keys, support])[support >= 3].tolist():
            column, run = divmod(key, shape[0])
            top, bottom = np.searchsorted(runs[:, column], (run, run + 1)).tolist()
            x = (column + 0.5) * cell
            found.append((Gutter(x, x, top * cell, bottom * cell, size), count))
    return sorted(found, key=lambda entry: -entry[1])


def _is_clear(gutter: Gutter, fragments: Boxes, rows: int) -> bool:
    """Small letters and punctuation do not block a corridor, but a real one has few in it."""
    is_inside = gutter.is_beside(fragments) & (np.abs(fragments.x - gutter.x) < 0.4 * gutter.width)
    return bool(gutter.width > FOLD * gutter.letter_size or is_inside.sum() <= rows / 6)


def _holds(gutter: Gutter, corridor: Gutter, size: float) -> bool:
    is_within = gutter.top - size <= corridor.top and corridor.bottom <= gutter.bottom + size
    return is_within and gutter.left - size < corridor.x < gutter.right + size


def _measure(corridor: Gutter, words: Boxes, size: float) -> tuple[Gutter, int]:
    """The corridor widened to its text, and the number of rows with text on both its sides."""
    words = words[corridor.is_beside(words)]
    rows, is_left = (words.y / (2 * size)).astype(np.int64), words.x < corridor.x
    distances = np.where(is_left, corridor.x - words.right, words.left - corridor.x)
    closest = np.full((2, rows.max(initial=0) + 1), np.inf)
    np.minimum.at(closest, ((~is_left).astype(np.intp), rows), distances)
    has_text = np.isfinite(closest)
    facing = int(has_text.all(axis=0).sum())
    if not facing:
        return corridor, 0
    left, right = (
        np.sort(side)[own.sum() // 4] for side, own in zip(closest, has_text, strict=True)
    )
    gutter = replace(corridor, left=corridor.x - left, right=corridor.x + right)
    if gutter.width < FOLD * size:  # running heads and page numbers belong to no column
        bordering = words[distances < np.where(is_left, left, right) + 12 * size]
        gutter = replace(gutter, top=bordering.top.min(), bottom=bordering.bottom.max())
    return gutter, facing


def _are_in_line(one: Gutter, other: Gutter, size: float) -> bool:
    is_near = max(one.top, other.top) < min(one.bottom, other.bottom) + 4 * size
    return is_near and max(abs(one.left - other.left), abs(one.right - other.right)) < 1.5 * size


def _joined_end_to_end(gutters: list[Gutter], size: float, rules: Mask) -> list[Gutter]:
    """A narrow gutter that leans, or has a blot in it, is found in lengths."""
    joined: list[Gutter] = []
    for gutter in sorted(gutters, key=lambda gutter: gutter.top):
        for index, above in enumerate(joined):
            between = rules[
                int(above.bottom - size / 2) : int(gutter.top + size / 2), int(gutter.x)
            ]
            if _are_in_line(gutter, above, size) and not between.any():
                left, right = (above.left + gutter.left) / 2, (above.right + gutter.right) / 2
                joined[index] = Gutter(
                    left, right, above.top, max(above.bottom, gutter.bottom), size
                )
                break
        else:
            joined.append(gutter)
    return joined


def _judge(
    gutters: list[Gutter], fragments: Fragments, size: float, narrowest: float
) -> list[Gutter]:
    """Say what each gutter parts, from the runs of text on its two sides."""
    if not gutters:
        return []
    runs = fragments.joined(*uncut_links(fragments, gutters))
    a, b = fragments.links
    baselines = quantile_by(fragments.groups, fragments.letters.bottom, 0.3)
    in_step = np.abs(baselines[a] - baselines[b]) < 0.3 * size
    linked = fragments.boxes[a[in_step]], fragments.boxes[b[in_step]]

    def width_of(side: Mask) -> float:
        return float(np.quantile(runs.boxes.width[side], 0.6)) if side.any() else 0

    def parts(gutter: Gutter) -> Parts:
        left, right = _neighbours(gutter, runs, size)
        narrow, wide = sorted((left, right), key=width_of)
        if width_of(narrow) >= narrowest:
            return Parts.COLUMNS
        if width_of(wide) < NARROWEST_COLUMN * size or not narrow.any():
            return Parts.CELLS
        # Notes are in smaller type than the text, or out of step with its lines, or few.
        is_sparse = narrow.sum() < 0.5 * wide.sum() and width_of(narrow) > 5 * size
        is_smaller = np.median(runs.sizes[narrow]) < 0.8 * np.median(runs.sizes[wide])
        if is_smaller or is_sparse or gutter.is_between(*linked).sum() < 0.6 * narrow.sum():
            return Parts.LEFT_MARGIN if narrow is left else Parts.RIGHT_MARGIN
        return Parts.CELLS

    judged = [replace(gutter, parts=parts(gutter)) for gutter in gutters]
    return [_within_table(gutter, judged, runs, size) for gutter in judged]


def _within_table(
    gutter: Gutter, all_gutters: list[Gutter], runs: Fragments, size: float
) -> Gutter:
    """Wide but ragged cells are a table's too, if narrow cells stand in the very same rows."""
    slack = 0.15 * (gutter.bottom - gutter.top)
    has_cells_beside = any(
        other.parts is Parts.CELLS
        and abs(other.top - gutter.top) + abs(other.bottom - gutter.bottom) < slack
        for other in all_gutters
    )
    if gutter.parts is not Parts.COLUMNS or not has_cells_beside:
        return gutter
    ends = runs.boxes.right[_neighbours(gutter, runs, size)[0]]
    is_justified = np.mean(ends > gutter.left - 1.5 * size) > 0.7
    return gutter if is_justified else replace(gutter, parts=Parts.CELLS)


def _neighbours(gutter: Gutter, runs: Fragments, size: float) -> tuple[Mask, Mask]:
    """The runs of text that border on a gutter, to its left and to its right."""
    boxes = runs.boxes
    is_beside = gutter.is_beside(boxes) & runs.are_words

    def within(distance: Floats) -> Mask:
        return is_beside & (distance > -size - gutter.width / 2) & (distance < 8 * size)

    is_left = boxes.x < gutter.x
    return within(gutter.left - boxes.right) & is_left, within(boxes.left - gutter.right) & ~is_left
