"""What a straight line through a glyph meets: profiles, crossings, distances and loci."""

import numba
import numpy as np

from patrec_dask.features.family import Values, bands, binary, family, named, pooled
from patrec_dask.page import PICTURE, Floats, Grey, Integers, Mask

SIDES = "left", "right", "top", "bottom"
MOST_CROSSINGS = 6
SPOKES = 72
_PLACES = np.arange(PICTURE)


@family(named("profile", SIDES, PICTURE))
def profiles(pictures: Grey) -> Floats:
    return _depths(binary(pictures)) / PICTURE


@family(named("fine-profile", SIDES, 40))
def fine_profiles(pictures: Grey) -> Floats:
    return _depths(binary(pictures)) @ bands(40) / PICTURE


@family(named("distance", SIDES, 8))
def distances(pictures: Grey) -> Floats:
    """To the first ink, along every fourth row and column."""
    return _depths(binary(pictures))[:, :, 2::4] / PICTURE


@family(named("mass-profile", SIDES, 10))
def mass_profiles(pictures: Grey) -> Floats:
    """In ten bands, the area between the centre of mass and the outermost ink on each side."""
    ink = binary(pictures)
    mass = ink.sum(axis=(1, 2)).clip(1)
    x, y = (ink.sum(axis=axis) @ (_PLACES + 0.5) / mass for axis in (1, 2))
    to_centre = np.column_stack([x, PICTURE - x, y, PICTURE - y])[:, :, None]
    return np.asarray((to_centre - _depths(ink)).clip(0) @ bands(10) / PICTURE)


@family(named("crossings", ("row", "column"), PICTURE))
def crossings(pictures: Grey) -> Floats:
    """Steps from paper to ink."""
    counts = [_entries(ink).sum(axis=2) for ink in _from_each_side(binary(pictures))[::2]]
    return np.asarray(np.hstack(counts).clip(0, MOST_CROSSINGS) / MOST_CROSSINGS)


@family(named("clearance", SIDES, 5, 5))
def clearances(pictures: Grey) -> Values:
    """Zone by zone, the mean distance to the nearest ink towards each side."""
    return pooled(_clearances(binary(pictures)), bands(5)) / np.float32(PICTURE)


@family(named("radial", ("ink", "in-out", "out-in"), range(0, 360, 360 // SPOKES)))
def radial(pictures: Grey) -> Floats:
    """Along spokes from the middle: how much ink, and where the first and the last of it lie."""
    reach = PICTURE // 2
    angles, steps = np.arange(SPOKES)[:, None] * (2 * np.pi / SPOKES), np.arange(reach) + 0.5
    rows, columns = (
        (reach + steps * way).astype(np.intp) for way in (-np.sin(angles), np.cos(angles))
    )
    met = binary(pictures).reshape(len(pictures), -1).take(rows * PICTURE + columns, axis=1)
    counts = met.sum(axis=2)
    first, last = met.argmax(axis=2) + 1, reach - met[:, :, ::-1].argmax(axis=2)
    return np.asarray(np.hstack([counts, first * (counts > 0), last * (counts > 0)]) / reach)


@family(named("loci", 3, 3, 3, 3))
def loci(pictures: Grey) -> Floats:
    return _loci(binary(pictures), 3)


@family(named("extended-loci", 3, 4, 3, 4))
def extended_loci(pictures: Grey) -> Floats:
    return _loci(binary(pictures), 4)


@family(
    [
        *("x-box", "y-box", "width", "high", "onpix", "x-bar", "y-bar", "x2bar", "y2bar"),
        *("xybar", "x2ybr", "xy2br", "x-ege", "xegvy", "y-ege", "yegvx"),
    ]
)
def uci_letter(pictures: Grey) -> Floats:
    """The attributes of Frey and Slate, each from 0 to 1. As there, y counts upwards."""
    ink = binary(pictures)[:, ::-1]
    near, far = np.moveaxis(_depths(ink).min(axis=2).reshape(-1, 2, 2), 2, 0)
    sizes = (PICTURE - near - far).clip(1)
    middles = near + sizes / 2
    x, y = np.moveaxis((_PLACES + 0.5 - middles[:, :, None]) / (sizes[:, :, None] / 2), 1, 0)
    sums = np.stack([y**0, y, y * y], axis=1) @ ink @ np.stack([x**0, x, x * x], axis=2)
    means = sums / sums[:, :1, :1].clip(1)
    signed = (means + 1) / 2
    edges = []
    for lines, places, size in ((ink, y, sizes[:, 1]), (ink.swapaxes(1, 2), x, sizes[:, 0])):
        counts = _entries(lines).sum(axis=2)
        total = counts.sum(axis=1)
        edges += [total / size / MOST_CROSSINGS, ((counts * places).sum(1) / total.clip(1) + 1) / 2]
    box = *(middles / PICTURE).T, *(sizes / PICTURE).T, sums[:, 0, 0] / PICTURE**2
    spread = signed[:, 0, 1], signed[:, 1, 0], means[:, 0, 2], means[:, 2, 0]
    mixed = signed[:, 1, 1], signed[:, 1, 2], signed[:, 2, 1]
    return np.column_stack([*box, *spread, *mixed, *edges]).clip(0, 1)


def _from_each_side(ink: Mask) -> list[Mask]:
    turned = ink.swapaxes(1, 2)
    return [ink, ink[:, :, ::-1], turned, turned[:, :, ::-1]]


def _depths(ink: Mask) -> Integers:
    """(n, 4, 32): the paper between each side and the first ink."""
    sides = np.stack(_from_each_side(ink), axis=1)
    return np.where(sides.any(axis=3), sides.argmax(axis=3), PICTURE)


def _entries(ink: Mask) -> Mask:
    entries = ink.copy()
    entries[:, :, 1:] &= ~ink[:, :, :-1]
    return entries


@numba.njit(cache=True, nogil=True)
def _clearances(ink: Mask) -> Values:
    planes = np.empty((len(ink), 4, PICTURE, PICTURE), np.float32)
    for glyph in range(len(ink)):
        for line in range(PICTURE):
            left = right = up = down = 0
            for near in range(PICTURE):
                far = PICTURE - 1 - near
                left, right = (
                    (left + 1) * ~ink[glyph, line, near],
                    (right + 1) * ~ink[glyph, line, far],
                )
                up, down = (up + 1) * ~ink[glyph, near, line], (down + 1) * ~ink[glyph, far, line]
                planes[glyph, 0, line, near], planes[glyph, 1, line, far] = left, right
                planes[glyph, 2, near, line], planes[glyph, 3, far, line] = up, down
    return planes


@numba.njit(cache=True, nogil=True)
def _loci(ink: Mask, base: int) -> Floats:
    """Each pixel of paper gets a code: the strokes that it sees below, left, above and right.

    Those above and below are counted up to 2, and the others up to `base` - 1. The result is the
    root of each code's share of the picture.
    """
    counts = np.zeros((len(ink), 3, base, 3, base))
    along, down = np.zeros((2, PICTURE, PICTURE), np.int64)
    for glyph in range(len(ink)):
        for line in range(PICTURE):
            along[line, 0], down[0, line] = ink[glyph, line, 0], ink[glyph, 0, line]
            for i in range(1, PICTURE):
                along[line, i] = along[line, i - 1] + (
                    ink[glyph, line, i] > ink[glyph, line, i - 1]
                )
                down[i, line] = down[i - 1, line] + (ink[glyph, i, line] > ink[glyph, i - 1, line])
        for y in range(PICTURE):
            for x in range(PICTURE):
                left, right = min(along[y, x], base - 1), min(along[y, -1] - along[y, x], base - 1)
                above, below = min(down[y, x], 2), min(down[-1, x] - down[y, x], 2)
                counts[glyph, below, left, above, right] += ~ink[glyph, y, x]
    return np.sqrt(counts / PICTURE**2)
