"""Cut glyphs by the look of the ink alone, for scripts that the reader does not know.

The reader's cuts carry over to other scripts, but it takes a wide letter such as ш or ա for two.
Connected components keep those whole, but join letters that touch and part those like ы. So the
page itself is asked: a shape that recurs on it is a letter, and one that does not is cut.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from patrec_dask.imaging.arrays import components, morph_mask
from patrec_dask.layout.boxes import Boxes, connect
from patrec_dask.layout.glyphs import EDGE, Owners, inked_columns, windows
from patrec_dask.page import PICTURE, Floats, Grey, Integers, Mask

SOLID = 115  # of 255: ink that joins
LIKELY_CUT = -1.2  # log odds
ALIKE = 0.1  # the squared difference of two pictures of one letter, as a share of their ink
COMPARED = 2500  # glyphs at once


@dataclass(frozen=True)
class Pieces:
    """Parts of a strip's ink, numbered from the left."""

    strip: Grey
    owners: Owners

    @classmethod
    def numbered(cls, strip: Grey, keys: Integers) -> "Pieces":
        """From a key for each pixel that rises from left to right, or is -1."""
        is_used = np.bincount(keys.ravel() + 1) > 0
        is_used[0] = False
        return cls(strip, (np.cumsum(is_used, dtype=np.int32) - 1)[keys + 1])

    def __len__(self) -> int:
        return int(self.owners.max()) + 1

    @cached_property
    def spans(self) -> tuple[Integers, Integers]:
        rows, columns = np.nonzero((self.owners >= 0) & (self.strip > SOLID // 2))
        left, right = np.full(len(self), self.strip.shape[1]), np.zeros(len(self), np.int64)
        np.minimum.at(left, self.owners[rows, columns], columns)
        np.maximum.at(right, self.owners[rows, columns], columns + 1)
        return np.minimum(left, right - 1).clip(0), right.clip(1)

    @cached_property
    def looks(self) -> Floats:
        """Each piece as a small blurred picture of unit length."""
        corners = (np.add(*self.spans) - PICTURE) // 2
        own = windows(self.owners, corners) == np.arange(len(self))[:, None, None]
        tall = cv2.GaussianBlur(
            (windows(self.strip, corners) * own).reshape(-1, PICTURE), (0, 0), 1.1
        )
        looks = tall[::2, ::2].reshape(len(self), -1).astype(np.float32)
        return np.asarray(looks / np.linalg.norm(looks, axis=1, keepdims=True).clip(1))

    def joined(self, with_next: Mask) -> "Pieces":
        groups = np.append(np.cumsum(np.append(False, ~with_next)), -1)
        return Pieces(self.strip, groups.astype(np.int32)[self.owners])


def cut_by_reader(strip: Grey, cuts: Floats) -> Pieces:
    """Cut wherever the reader marks a cut, and at each white gap that is too wide for a letter."""
    inked = inked_columns(strip)
    white = morph_mask(~inked[None], cv2.MORPH_OPEN, 1, 5)[0]
    between = np.cumsum(_likely_cuts(cuts) | white)
    holds_ink = (np.bincount(between, inked) >= 2)[between] & ~white
    return Pieces.numbered(strip, np.broadcast_to(np.where(holds_ink, between, -1), strip.shape))


def cut_by_components(strip: Grey, cuts: Floats) -> Pieces:
    """Cut every component where the reader would, then join what the page shows to be one."""
    whole = _components_with_accents(strip)
    if not len(whole):
        return whole
    parts, parents = _split(whole, _likely_cuts(cuts))
    is_letter, is_inner = _are_letters(whole, parts, parents), np.diff(parents) == 0
    wide_letters = whole.looks[is_letter & (np.bincount(parents) > 1)]
    stays = is_inner & is_letter[parents[1:]]
    pieces = parts.joined(stays | _are_halves(parts, is_inner & ~stays, wide_letters))
    return pieces.joined(_belong_together(pieces, cuts))


GLYPH_CUTTERS: dict[str, Callable[[Grey, Floats], Pieces]] = {
    "components": cut_by_components,
    "reader": cut_by_reader,
}


def _likely_cuts(cuts: Floats) -> Mask:
    return np.asarray(
        (cuts >= cv2.dilate(cuts[None], np.ones((1, 7), np.uint8))[0]) & (cuts > LIKELY_CUT)
    )


def _components_with_accents(strip: Grey) -> Pieces:
    """Marks that lie over one another are one piece. The lines above and below are left out."""
    labels, stats = components(strip > SOLID)
    boxes = Boxes.from_stats(stats)
    intrudes = (boxes.top == 0) & (boxes.bottom <= 3) | (boxes.top >= PICTURE - EDGE) & (
        boxes.bottom == PICTURE
    )
    marks = np.flatnonzero(~intrudes & (stats[:, 4] >= 3))
    marks = marks[np.argsort(boxes.x[marks], kind="stable")]
    own = boxes[marks]
    # Each mark goes with the larger neighbour that covers most of it, if any covers half.
    near = (np.arange(len(own))[:, None] + (-3, -2, -1, 1, 2, 3)).clip(0, len(own) - 1)
    shared = np.minimum(own.right[near], own.right[:, None]) - np.maximum(
        own.left[near], own.left[:, None]
    )
    shared[stats[marks[near], 4] <= stats[marks, 4][:, None]] = -9
    is_small = (
        own.bottom < PICTURE * 0.42
    )  # an accent of slanted type stands to the right of its letter
    covered = np.flatnonzero(
        shared.max(axis=1, initial=-9) >= np.where(is_small, 0.25, 0.6) * own.width
    )
    groups = connect(len(own), covered, near[covered, shared[covered].argmax(axis=1)])
    keys = np.zeros(len(stats) + 1, np.float32)
    keys[marks + 1] = 1 + np.argsort(np.argsort(own.merged(groups).x, kind="stable"))[groups]
    solid = keys[labels]
    with_edges = np.where(labels > 0, solid, cv2.dilate(solid, np.ones((3, 3), np.uint8)))
    return Pieces.numbered(strip, with_edges.astype(np.int64) - 1)


def _split(whole: Pieces, is_cut: Mask) -> tuple[Pieces, Integers]:
    """The pieces cut at these columns, unless near their edge; and which piece each part is of."""
    (left, right), before = whole.spans, np.cumsum(is_cut)
    rows, columns = np.nonzero(whole.owners >= 0)
    parents, stride = whole.owners[rows, columns].astype(np.int64), int(before[-1]) + 1
    inner = np.minimum(np.maximum(columns, left[parents] + 3), right[parents] - 4).clip(0)
    used, numbers = np.unique(parents * stride + before[inner], return_inverse=True)
    owners = np.full_like(whole.owners, -1)
    owners[rows, columns] = numbers
    return Pieces(whole.strip, owners), used // stride


def _are_letters(whole: Pieces, parts: Pieces, parents: Integers) -> Mask:
    """A component stays whole if it recurs more than by chance, or if its parts are strange."""
    part_counts, widths = np.bincount(parents), np.subtract(*whole.spans[::-1])
    is_cut, twins = part_counts > 1, _count_alike(whole.looks, whole.looks, ALIKE) - 1
    # A part is a likely letter if it is seen alone; where few letters are, if it recurs at all.
    vocabulary = whole.looks[~is_cut] if is_cut.mean() < 0.5 else parts.looks
    seen = _count_alike(parts.looks, vocabulary, 1.7 * ALIKE)  # a cut through ink is never clean
    by_chance = np.exp(np.bincount(parents, np.log((seen + 0.1) / len(whole)))) * len(whole)
    familiar_parts = np.bincount(parents, seen > 0)
    is_narrow = widths <= np.quantile(np.append(widths[twins > 1], 0), 0.98) + 2
    is_rare_letter = (twins > 0) & (familiar_parts < part_counts) | (
        familiar_parts == 0
    ) & is_narrow
    return np.asarray(((twins > 1 + 2 * by_chance) | is_rare_letter) & (widths < 1.25 * PICTURE))


def _are_halves(parts: Pieces, touch: Mask, wide_letters: Floats) -> Mask:
    """Within a run of touching letters: which two parts make a wide letter that is seen alone?"""
    matches = np.zeros(len(touch), np.int64)
    for parity in (0, 1):
        paired = touch & (np.arange(len(touch)) % 2 == parity)
        if paired.any() and len(wide_letters):
            unions = parts.joined(paired).looks[np.cumsum(~paired)[paired]]
            matches[paired] = _count_alike(unions, wide_letters, 1.3 * ALIKE)
    beside = np.pad(matches, 1)
    return np.asarray((matches >= 2) & (matches > beside[:-2]) & (matches >= beside[2:]))


def _belong_together(pieces: Pieces, cuts: Floats) -> Mask:
    """For each pair of neighbours: are they the two parts of one letter?"""
    left, right = pieces.spans
    is_close = (left[1:] - right[:-1] <= 3) & (right[1:] - left[:-1] <= PICTURE)
    # A bare stem that hardly comes but after one shape is part of it. Whole letters pair so too.
    above_x_height = (pieces.looks[:, : pieces.looks.shape[1] // 4] ** 2).sum(axis=1)
    is_stem = (right - left < 0.7 * np.median(right - left)) & (above_x_height < 0.01)
    is_bound = np.zeros(len(is_close), bool)
    for start in range(0, len(is_close), COMPARED):
        looks, pairs = pieces.looks[start : start + COMPARED + 1], slice(start, start + COMPARED)
        likeness = looks @ looks.T
        alike, akin = likeness > 1 - ALIKE / 2, likeness > 1 - ALIKE
        counts, together = alike.sum(axis=1), (akin[:-1, :-1] & alike[1:, 1:]).sum(axis=1)
        is_bound[pairs] = (together >= 4) & (together > 0.8 * counts[1:])
    # Two pieces with no cut marked between them are one broken letter.
    marked = cv2.dilate(cuts[None], np.ones((1, 5), np.uint8))[0][
        (right[:-1] + left[1:]).clip(0, 2 * len(cuts) - 2) // 2
    ]
    is_broken = marked < LIKELY_CUT - 0.6 * (left[1:] - right[:-1] - 1).clip(0)
    return np.asarray(is_close & (is_bound & is_stem[1:] | is_broken))


def _count_alike(looks: Floats, others: Floats, within: float) -> Integers:
    step = 1 + len(others) // (2 * COMPARED)
    blocks = np.array_split(looks, 1 + len(looks) // COMPARED)
    return np.concatenate(
        [(block @ others[::step].T > 1 - within / 2).sum(axis=1) * step for block in blocks]
    )
