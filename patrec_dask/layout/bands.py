"""The band that each stretch of a line fills, from its ascenders to its descenders."""

from dataclasses import dataclass

import cv2
import numpy as np

from patrec_dask.layout.boxes import Boxes, quantile_by
from patrec_dask.layout.fragments import Fragments
from patrec_dask.layout.gutters import Gutter, uncut_links
from patrec_dask.page import Floats, Integers, Mask

WIDEST_SPACE = 4.5  # letter sizes; beyond it, the two sides are read apart
KNOT_SPACING = 12  # letter sizes between the points that a curved baseline is drawn through
HEADROOM, MOST_HEADROOM = 1.14, 1.35  # the range that the reader was trained on
_POWERS = np.arange(5)


@dataclass
class Band:
    x: Floats  # points along the baseline, from left to right
    y: Floats
    ascent: float
    descent: float
    letters: int
    headroom: float = HEADROOM  # how far up the band is read, in ascents

    @property
    def edges(self) -> tuple[float, float, float, float]:
        top, bottom = self.y.min() - self.ascent, self.y.max() + self.descent
        return float(self.x[0]), float(top), float(self.x[-1]), float(bottom)


def find_bands(
    fragments: Fragments, marks: Boxes, gutters: list[Gutter], size: float, shape: tuple[int, ...]
) -> list[Band]:
    """`marks` are all that a line may own, its dots, accents and punctuation included."""
    # Twice, since long pieces find each other past the broken letters that parted short ones.
    pieces = _join_neighbours(_join_neighbours(fragments, gutters), gutters)
    return _claim(_fit(pieces, size), pieces, marks, gutters, size, shape)


def _join_neighbours(fragments: Fragments, gutters: list[Gutter]) -> Fragments:
    a, b = uncut_links(fragments, gutters)
    gap = fragments.boxes.left[b] - fragments.boxes.right[a]
    is_near = gap < WIDEST_SPACE * np.maximum(fragments.sizes[a], fragments.sizes[b])
    return fragments.joined(a[is_near], b[is_near])


def _fit(pieces: Fragments, size: float) -> list[Band]:
    letters, groups, boxes = pieces.letters, pieces.groups, pieces.boxes
    along = (letters.x - boxes.x[groups]) / (boxes.width[groups] / 2)
    curves = _baselines(pieces, along)
    baseline = (along[:, None] ** _POWERS * curves[groups]).sum(axis=1)
    ascents = _ascents(pieces, baseline - letters.top, size)
    descents = quantile_by(groups, letters.bottom - baseline, 0.95).clip(
        0.3 * ascents, 0.45 * ascents
    )

    bands = []
    for index, (left, _, right, _) in enumerate(boxes.rows().tolist()):
        is_straight = np.abs(curves[index, 2:]).sum() < 0.05 * ascents[index]
        count = 2 if is_straight else 3 + int((right - left) / (KNOT_SPACING * pieces.sizes[index]))
        knots = np.arange(count) / (count - 1)
        y = (2 * knots[:, None] - 1) ** _POWERS @ curves[index]
        x = left + knots * (right - left)
        bands.append(Band(x, y, ascents[index], descents[index], int(pieces.counts[index])))
    return bands


def _baselines(pieces: Fragments, along: Floats) -> Floats:
    """A polynomial for each piece, over -1 to 1, through the feet of its letters."""
    letters, groups = pieces.letters, pieces.groups
    sizes = pieces.sizes[groups]
    terms = np.vander(along, 2 * len(_POWERS) - 1, increasing=True)
    # The shorter the piece, the more firmly it is held level and straight.
    length = pieces.boxes.width / pieces.sizes
    stiffness = 0.1 * (np.array([1e-3, 14, 22, 34, 40]) / length[:, None]) ** 4

    def solve(targets: Floats, weights: Floats) -> Floats:
        sums = np.stack([np.bincount(groups, weights * term) for term in terms.T], axis=1)
        normal = sums[:, _POWERS[:, None] + _POWERS] + stiffness[:, :, None] * np.eye(len(_POWERS))
        moments = [np.bincount(groups, weights * targets * terms[:, power]) for power in _POWERS]
        return np.asarray(np.linalg.solve(normal, np.stack(moments, axis=1)[..., None])[..., 0])

    def above(curves: Floats) -> Floats:
        return np.asarray((terms[:, : len(_POWERS)] * curves[groups]).sum(axis=1))

    curves = solve(letters.y, np.full(len(letters), 0.3))
    curves[:, 0] += quantile_by(groups, letters.bottom - above(curves), 0.4)
    for tolerance in (0.25, 0.12):
        miss = (letters.bottom - above(curves)) / np.maximum(tolerance * sizes, 1)
        curves = solve(letters.bottom, 1 / (1 + miss**4))
    return curves


def _ascents(pieces: Fragments, heights: Floats, size: float) -> Floats:
    """How far tall letters rise. A line of the body type takes the page's figure, not its own."""
    groups = pieces.groups
    own = np.maximum(quantile_by(groups, heights, 0.92), 0.7 * pieces.sizes)
    small = quantile_by(groups, heights, 0.25)
    is_body = (pieces.counts >= 8) & (np.abs(pieces.sizes / size - 1) < 0.4)
    if not is_body.any():
        return own
    body, body_small = np.median(own[is_body]), np.median(small[is_body])
    has_same_x = np.abs(small - body_small) <= np.maximum(0.1 * body_small, 0.8)
    # A short line may have no tall letter at all.
    has_same_x |= (pieces.counts < 15) & (np.abs(own / body_small - 0.97) < 0.18)
    return np.where(has_same_x & (own < 1.6 * body) | (np.abs(own / body - 1) < 0.08), body, own)


def _claim(
    bands: list[Band],
    pieces: Fragments,
    marks: Boxes,
    gutters: list[Gutter],
    size: float,
    shape: tuple[int, ...],
) -> list[Band]:
    """Drop the pieces that lie in a longer piece's band, and stretch bands over what they own."""
    # A border or a picture makes one huge piece, which must not own the punctuation under it.
    strength = (
        np.minimum(pieces.boxes.width, 4 * size * pieces.counts)
        * np.minimum(pieces.sizes / size, 1.5) ** 2
    )
    strength[(pieces.sizes > 10 * size) & (pieces.counts < 3)] = 0
    order = np.argsort(strength, kind="stable")
    reaches = [_reach(band, gutters) for band in bands]
    owners = np.full(shape, -1, np.int32)
    for index in order.tolist():
        band = bands[index]
        x = np.concatenate([reaches[index][:1], band.x[1:-1], reaches[index][1:]])
        rows = band.y - 1.2 * band.ascent, (band.y + band.descent)[::-1]
        outline = np.column_stack([np.concatenate([x, x[::-1]]), np.concatenate(rows)])
        cv2.fillPoly(owners, [outline.astype(np.int32)], index)

    def owner_of(boxes: Boxes) -> Integers:
        return owners[boxes.y.astype(np.intp), boxes.x.astype(np.intp)].astype(np.int64)

    letter_owners = owner_of(pieces.letters)
    # Neither a headline nor a few tall marks may swallow a line of small type.
    counts, sizes = pieces.counts[pieces.groups], pieces.sizes[pieces.groups]
    is_line = (counts >= 6) & (
        (pieces.counts[letter_owners] < counts) | (pieces.sizes[letter_owners] > 2.5 * sizes)
    )
    is_taken = (letter_owners != pieces.groups) & (letter_owners >= 0) & ~is_line
    is_kept = np.bincount(pieces.groups, is_taken) < 0.6 * pieces.counts

    owner = owner_of(marks)
    ascents = np.array([band.ascent for band in bands])[owner]
    is_owned = (owner >= 0) & (np.maximum(marks.width, marks.height) >= 0.13 * ascents)
    is_owned &= (marks.height < 3 * ascents) & (marks.width < 8 * ascents)
    left, right = pieces.boxes.left.copy(), pieces.boxes.right.copy()
    np.minimum.at(left, owner[is_owned], marks.left[is_owned])
    np.maximum.at(right, owner[is_owned], marks.right[is_owned])
    headroom = _headroom(bands, marks[is_owned], owner[is_owned], pieces.counts >= 8)
    for index in np.flatnonzero(is_kept).tolist():
        bands[index].headroom = headroom
        bands[index].x[[0, -1]] = left[index], right[index]
    return [band for band, kept in zip(bands, is_kept, strict=True) if kept]


def _headroom(bands: list[Band], marks: Boxes, owners: Integers, is_long: Mask) -> float:
    """Enough for the page's own accents, however high its type carries them."""
    marks, owners = marks[is_long[owners]], owners[is_long[owners]]
    if len(marks) < 50:
        return HEADROOM
    # All the baselines end to end, so that one interpolation serves every mark.
    span = marks.right.max() + max(band.x[-1] for band in bands)
    knots = np.concatenate([band.x + span * index for index, band in enumerate(bands)])
    first, last, ascents = np.array([(band.x[0], band.x[-1], band.ascent) for band in bands])[
        owners
    ].T
    baselines = np.interp(
        marks.x.clip(first, last) + span * owners, knots, np.concatenate([band.y for band in bands])
    )
    rises = ((baselines - marks.top) / ascents)[marks.height < 1.5 * ascents]
    return float(np.clip(np.quantile(np.append(rises, 1), 0.99) + 0.03, HEADROOM, MOST_HEADROOM))


def stretch_over_faint_ink(bands: list[Band], gutters: list[Gutter], faint: Mask) -> None:
    """The first or last letters of a typed line are often too pale to have made marks."""
    edges = Boxes.from_rows([band.edges for band in bands])
    for band, (left, top, right, bottom) in zip(bands, edges.rows().tolist(), strict=True):
        if band.letters < 8:
            continue
        start, stop = _reach(band, gutters, further=5)
        is_beside = (edges.y > top) & (edges.y < bottom)
        start = max(start, edges.right[is_beside & (edges.left < left)].max(initial=0))
        stop = min(stop, edges.left[is_beside & (edges.right > right)].min(initial=np.inf))
        for end, columns, outwards in (
            (0, slice(int(start), int(left)), -1),
            (-1, slice(int(right), int(stop)), 1),
        ):
            rows = slice(max(0, round(band.y[end] - 0.6 * band.ascent)), max(0, round(band.y[end])))
            inked = np.flatnonzero(faint[rows, columns].sum(axis=0)[::outwards])
            inked = inked[np.logical_and.accumulate(np.diff(inked, prepend=0) < 1.4 * band.ascent)]
            if len(inked) > 0.25 * band.ascent:
                band.x[end] += outwards * (inked[-1] + 1)


def _reach(band: Band, gutters: list[Gutter], further: float = 0) -> tuple[float, float]:
    """How far beyond its letters a band looks for punctuation."""
    left, right, y = float(band.x[0]), float(band.x[-1]), float(band.y[0])
    start, stop = left - (1.1 + further) * band.ascent, right + (1.5 + further) * band.ascent
    for gutter in gutters:
        if gutter.top <= y <= gutter.bottom:
            if gutter.x < (left + right) / 2:
                start = max(start, min(left, gutter.x))
            else:
                stop = min(stop, max(right, gutter.x))
    return start, stop
