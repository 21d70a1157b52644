"""Put the bands that hold text into rows, the rows into regions, and the regions in order."""

import heapq
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from patrec_dask.layout.bands import Band
from patrec_dask.layout.boxes import Boxes, cheapest, connect, nearest
from patrec_dask.layout.gutters import Gutter, Parts, are_parted
from patrec_dask.layout.survey import Survey
from patrec_dask.page import Floats, Integers, RegionKind

Row = list[int]  # bands from left to right


@dataclass
class Region:
    kind: RegionKind
    rows: list[Row]


@dataclass(frozen=True)
class _Rows:
    members: list[Row]
    boxes: Boxes
    ascents: Floats


def arrange(bands: list[Band], texts: list[str], survey: Survey) -> tuple[list[Region], set[int]]:
    """The regions of text in reading order, and which bands are drop capitals."""
    if not bands:
        return [], set()
    boxes = Boxes.from_rows([band.edges for band in bands])
    ascents = np.array([band.ascent for band in bands])
    body = float(np.quantile(ascents, 0.5, weights=boxes.width, method="inverted_cdf"))
    dividers = [gutter for gutter in survey.gutters if gutter.parts is not Parts.CELLS]

    capitals = _drop_capitals(boxes, ascents, texts)
    rows = _rows(bands, boxes, ascents, dividers, capitals)
    blocks = _blocks(rows, dividers)
    outlines = Boxes.from_rows([_outline(rows.boxes[block]) for block in blocks])
    regions = []
    for index in _reading_order(outlines, dividers, body):
        block = blocks[index]
        text = " ".join(texts[band] for row in block for band in rows.members[row])
        kind = _kind(block, text, rows, survey, body)
        parts = _paragraphs(block, rows) if kind is RegionKind.PARAGRAPH else [block]
        regions += [Region(kind, [rows.members[row] for row in part]) for part in parts]
    return regions, set(capitals)


def _drop_capitals(boxes: Boxes, ascents: Floats, texts: list[str]) -> dict[int, int]:
    """Each lone large capital, with the first of the lines that are set beside it."""
    capitals = {}
    for index, text in enumerate(texts):
        if len(text) == 1 and text.isalpha():
            gap = boxes.left - boxes.right[index]
            foot = boxes.top[index] + ascents[index]
            is_beside = (np.abs(gap) < 2.5 * ascents) & (ascents < 0.6 * ascents[index])
            is_beside &= (
                (boxes.y > boxes.top[index]) & (boxes.y < foot) & (boxes.width > 2 * ascents)
            )
            if is_beside.any():
                capitals[index] = int(np.flatnonzero(is_beside)[boxes.y[is_beside].argmin()])
    return capitals


def _rows(
    bands: list[Band],
    boxes: Boxes,
    ascents: Floats,
    dividers: list[Gutter],
    capitals: dict[int, int],
) -> _Rows:
    left_y, right_y = (np.array([b.y[end] - 0.4 * b.ascent for b in bands]) for end in (0, -1))
    a, b = nearest(
        np.column_stack([boxes.left, 60 * left_y]), np.column_stack([boxes.right, 60 * right_y]), 12
    )
    low, high = np.minimum(ascents[a], ascents[b]), np.maximum(ascents[a], ascents[b])
    gap = boxes.left[b] - boxes.right[a]
    fits = (np.abs(left_y[b] - right_y[a]) < 0.6 * low) & (high < 2 * low) & (gap > -6 * low)
    fits &= (boxes.x[b] > boxes.x[a]) & ~are_parted(boxes[a], boxes[b], dividers)
    fits &= ~np.isin(a, [*capitals]) & ~np.isin(b, [*capitals])
    a, b, gap = a[fits], b[fits], gap[fits]
    best = cheapest(a, gap)
    best = best[cheapest(b[best], gap[best])]
    first = np.array([*a[best], *capitals], np.int64)
    groups = connect(len(bands), first, np.array([*b[best], *capitals.values()], np.int64))

    members: list[Row] = [[] for _ in range(groups.max() + 1)]
    for band in np.argsort(boxes.left, kind="stable").tolist():
        members[groups[band]].append(band)
    # A drop capital is read with its first line, but takes no room in it.
    stand_ins = np.array([capitals.get(band, band) for band in range(len(bands))])
    weights = boxes.width[stand_ins]
    mean_ascents = np.bincount(groups, weights * ascents[stand_ins]) / np.bincount(groups, weights)
    return _Rows(members, boxes[stand_ins].merged(groups), mean_ascents)


def _blocks(rows: _Rows, dividers: list[Gutter]) -> list[Integers]:
    """Runs of rows of like type, each right under the last and with no rival for its place."""
    boxes, ascents = rows.boxes, rows.ascents
    order = np.argsort(boxes.y, kind="stable")
    pairs = []
    for place, row in enumerate(order.tolist()):
        near = order[place + 1 : place + 40]
        overlap = boxes.right[near].clip(max=boxes.right[row]) - boxes.left[near].clip(
            boxes.left[row]
        )
        near = near[overlap > 0.6 * boxes.width[near].clip(max=boxes.width[row])]
        near = near[boxes.y[near] < boxes.y[near[:1]].sum() + ascents[row]]
        pairs += [(row, below) for below in near.tolist()]
    a, b = np.array(pairs, np.int64).reshape(-1, 2).T
    step = (boxes.y[b] - boxes.y[a]) / np.maximum(ascents[a], ascents[b])
    usual = np.median(step) if len(step) else 0
    fits = (np.bincount(a)[a] == 1) & (np.bincount(b)[b] == 1) & (step < min(1.35 * usual, 4.5))
    fits &= np.abs(np.log(ascents[a] / ascents[b])) < 0.3
    for gutter in dividers:  # a line that spans columns belongs to none of them
        spans = (boxes.left < gutter.left - 6 * ascents) & (
            boxes.right > gutter.right + 6 * ascents
        )
        is_beside = gutter.is_beside(boxes) & ~spans
        fits &= ~(spans[a] & is_beside[b] | spans[b] & is_beside[a])
    groups = connect(len(boxes), a[fits], b[fits])[order]
    grouped = order[np.argsort(groups, kind="stable")]
    return np.split(grouped, np.cumsum(np.bincount(groups))[:-1])


def _reading_order(blocks: Boxes, dividers: list[Gutter], body: float) -> list[int]:
    """Down the page, except that all on the left of a gutter comes before all on its right."""
    overlap = np.minimum.outer(blocks.right, blocks.right) - np.maximum.outer(
        blocks.left, blocks.left
    )
    precedes = (overlap > 2 * body) & (blocks.y[:, None] < blocks.y)
    for gutter in dividers:
        shared = np.minimum(blocks.bottom, gutter.bottom) - np.maximum(blocks.top, gutter.top)
        is_beside = (shared > 0.4 * blocks.height) | (shared > 3 * body)
        is_left = blocks.x < gutter.x
        precedes |= np.outer(is_beside & is_left, is_beside & ~is_left) & ~precedes.T

    waiting_for = precedes.sum(axis=0)
    order: list[int] = []
    ready = [(blocks.top[i], i) for i in np.flatnonzero(waiting_for == 0).tolist()]
    heapq.heapify(ready)
    while len(order) < len(blocks):
        # Should the rules ever run in a circle, the least hindered block goes first.
        block = (
            heapq.heappop(ready)[1] if ready else int(np.argmin(waiting_for + blocks.top * 1e-6))
        )
        order.append(block)
        waiting_for[block] = 2 * len(blocks) + 1
        waiting_for -= precedes[block]
        for freed in np.flatnonzero(precedes[block] & (waiting_for == 0)).tolist():
            heapq.heappush(ready, (blocks.top[freed], freed))
    return order


def _kind(block: Integers, text: str, rows: _Rows, survey: Survey, body: float) -> RegionKind:
    boxes, ascent = rows.boxes[block], float(np.median(rows.ascents[block]))
    left, top, right, bottom = _outline(boxes)
    is_outermost = top < rows.boxes.top.min() + body or bottom > rows.boxes.bottom.max() - body
    number = text.strip(" -–—.()[]")
    if is_outermost and 0 < len(number) < 6 and (number.isdigit() or not number.strip("ivxlIVXL")):
        return RegionKind.PAGE_NUMBER
    for gutter in survey.gutters:
        if gutter.is_beside(boxes).mean() > 0.6:
            is_left, is_right = right < gutter.x + body, left > gutter.x - body
            margin = Parts.LEFT_MARGIN if is_left else Parts.RIGHT_MARGIN if is_right else None
            if gutter.parts is margin:
                return RegionKind.MARGINALIA
    if len(block) >= 3 and np.mean([len(rows.members[row]) > 1 for row in block]) > 0.7:
        return RegionKind.TABLE
    pictures = survey.pictures
    is_under = (np.abs(top - pictures.bottom - 2 * body) < 4 * body) & (
        np.abs(pictures.x - (left + right) / 2) < pictures.width / 2
    )
    if len(block) <= 4 and is_under.any():
        return RegionKind.CAPTION
    if len(block) <= 3 and (ascent > 1.25 * body or text.isupper()):
        return RegionKind.HEADING
    return RegionKind.PARAGRAPH


def _paragraphs(block: Integers, rows: _Rows) -> list[Integers]:
    """Cut a block before each line that is indented from both its neighbours."""
    left, indent = rows.boxes.left[block], 0.8 * np.median(rows.ascents[block])
    right = rows.boxes.right[block]
    is_full = right > right.max() - 4 * indent
    starts = (left[1:-1] > left[:-2] + indent) & (left[1:-1] > left[2:] + indent) & is_full[1:-1]
    cuts = [0, *(np.flatnonzero(starts) + 1).tolist(), len(block)]
    return [block[start:stop] for start, stop in pairwise(cuts)]


def _outline(boxes: Boxes) -> tuple[float, float, float, float]:
    return boxes.left.min(), boxes.top.min(), boxes.right.max(), boxes.bottom.max()
