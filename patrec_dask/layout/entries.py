"""What is written in the fields of a form, and its parting into characters."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from patrec_dask.imaging.arrays import morph_mask
from patrec_dask.layout.boxes import Boxes, connect
from patrec_dask.layout.fields import Fields
from patrec_dask.layout.marks import Marks
from patrec_dask.page import Grey, Integers, Mask

OUTSIDE = -1
SQUARISH = 1.5  # width over height, up to which a box is meant for one character
SMALLEST = 7  # pixels
MOST_MARKS = 2000  # in one field; with more it holds a picture


class Character(NamedTuple):
    box: tuple[int, int, int, int]  # left, top, right, bottom
    place: tuple[float, float]  # the left and right of its box on the form, or of the room it takes
    ink: Grey


class Entries:
    """The marks of a page without its walls, and the field that each is in: boxes, then rules."""

    def __init__(self, written: Mask, fields: Fields) -> None:
        self.fields, self.marks = fields, Marks(written & ~fields.walls)
        boxes, rules, own = fields.boxes, fields.rules, self.marks.boxes
        self.field = np.full(len(own), OUTSIDE)
        for number, (left, top, right, bottom) in enumerate(rules.rows(), len(boxes)):
            is_along = (own.right > left) & (own.left < right) & (own.y < bottom)
            stands = is_along & (top - own.bottom < 0.8 * own.height) & (own.height > SMALLEST)
            self.field[is_along & (own.y > own.top[stands].min(initial=top))] = number
        for number, (left, top, right, bottom) in enumerate(boxes.rows()):
            self.field[(own.x > left) & (own.x < right) & (own.y > top) & (own.y < bottom)] = number
        self._take_in_overhangs(written)
        self.field[(np.bincount(self.field + 1) > MOST_MARKS)[self.field + 1]] = OUTSIDE

    @property
    def is_in_square(self) -> Mask:
        """Of each mark: it is in a box for one character, which holds little else."""
        boxes, own = self.fields.boxes, self.marks.boxes
        is_square = np.zeros(len(boxes) + len(self.fields.rules) + 1, bool)
        is_square[: len(boxes)] = boxes.width < SQUARISH * boxes.height
        crowds = np.bincount(self.field % len(is_square), own.height > SMALLEST, len(is_square))
        return np.asarray((is_square & (crowds <= 4))[self.field])

    def ink_of(self, which: Mask, window: tuple[slice, slice]) -> Mask:
        return morph_mask(
            np.append(False, which)[self.marks.labels[window]], cv2.MORPH_DILATE, 3, 3
        )

    def characters(self, which: Mask, ink: Grey) -> Iterator[Character]:
        is_in_square = self.is_in_square
        for field in np.unique(self.field[which]).tolist():
            members = np.flatnonzero(which & (self.field == field))
            box = self.fields.boxes[np.array([field])] if is_in_square[members[0]] else None
            groups = self._grouped(members, box)
            for group in groups:
                whole = self._lifted(group, ink)
                if box and len(groups) == 1:
                    yield whole._replace(place=(box.left[0], box.right[0]))
                else:
                    yield whole

    def _take_in_overhangs(self, written: Mask) -> None:
        """A stroke that crosses a wall leaves a piece beyond it, which goes with the rest."""
        marks = self.marks
        joined = Marks(marks.ink | (self._bridged(marks.ink) & written)).labels
        whole = np.zeros(len(marks.areas), np.int64)
        whole[marks.labels[marks.ink] - 1] = joined[marks.ink]
        largest, order = np.zeros(joined.max() + 1, np.intp), np.argsort(marks.areas, kind="stable")
        largest[whole[order]] = order
        body = largest[whole]
        follows = (marks.areas < 0.35 * marks.areas[body]) | (self.field == OUTSIDE)
        self.field[follows] = self.field[body[follows]]

    def _bridged(self, ink: Mask) -> Mask:
        span = self.fields.thickness + 3
        return morph_mask(ink, cv2.MORPH_CLOSE, span, span)

    def _grouped(self, members: Integers, square: Boxes | None) -> list[Integers]:
        """Marks over one another are one character, and a fragment joins its nearest."""
        own, areas = self.marks.boxes[members], self.marks.areas[members]
        tall = float(np.quantile(own.height, 0.7, weights=areas, method="inverted_cdf"))
        across = np.maximum(own.left, own.left[:, None]) - np.minimum(own.right, own.right[:, None])
        down = np.maximum(own.top, own.top[:, None]) - np.minimum(own.bottom, own.bottom[:, None])
        gaps = np.hypot(across.clip(0), down.clip(0))
        is_piece, is_speck = own.height < 0.6 * tall, areas < 0.03 * areas.max()
        span = np.maximum(own.bottom, own.bottom[:, None]) - np.minimum(own.top, own.top[:, None])
        links = (-across > 0.6 * np.minimum(own.width, own.width[:, None])) & (down < 0.3 * span)
        links &= (
            (is_piece | is_piece[:, None] | (down < 0.15 * span)) & ~is_speck & ~is_speck[:, None]
        )
        to_larger = np.where(areas > areas[:, None], gaps, np.inf)
        joins = np.flatnonzero(
            is_piece & (to_larger.min(axis=1) < np.where(is_speck, 0.1, 0.35) * tall)
        )
        links[joins, to_larger[joins].argmin(axis=1)] = True
        group = connect(len(own), *np.nonzero(links))

        whole = own.merged(group)
        least = max(SMALLEST, 0.4 * tall, 0.2 * square.height[0] if square else 0)
        kept = np.flatnonzero(np.maximum(whole.height, 0.8 * whole.width) >= least)
        if square and len(kept) > 1:
            union = whole[kept].merged(np.zeros(len(kept), np.int64))
            if union.width[0] < 1.25 * union.height[0]:
                return [members[np.isin(group, kept)]]
        return [members[group == number] for number in kept]

    def _lifted(self, members: Integers, ink: Grey) -> Character:
        edges = self.marks.boxes[members].merged(np.zeros(len(members), np.int64)).rows()[0]
        left, top, right, bottom = edges.astype(int).tolist()
        window = np.s_[max(top - 2, 0) : bottom + 2, max(left - 2, 0) : right + 2]
        own, walls = np.isin(self.marks.labels[window], members + 1), self.fields.walls[window]
        own = (morph_mask(own, cv2.MORPH_DILATE, 3, 3) & ~walls) | (self._bridged(own) & walls)
        room = 0.45 * (bottom - top)
        return Character((left, top, right, bottom), (left - room, right + room), ink[window] * own)


def parted(character: Character) -> Iterator[Character]:
    """One so wide that it may be several that touch, cut where its ink is thinnest."""
    (left, top, right, bottom), place, ink = character
    width, height = right - left, bottom - top
    if not 1.4 * height < width < 8 * height or height < 2 * SMALLEST:
        yield character
        return
    pitch = width / round(width / (0.8 * height))
    near, far = round(0.7 * pitch), round(1.3 * pitch)
    cut = near + int(ink[:, near:far].sum(axis=0).argmin())
    yield Character((left, top, left + cut, bottom), (place[0], left + cut), ink[:, :cut])
    yield from parted(
        Character((left + cut, top, right, bottom), (left + cut, place[1]), ink[:, cut:])
    )
