"""How a glyph is built: its skeleton's strokes, ends and joints, its loops, and its dots."""

import cv2
import numpy as np

from patrec_dask.features.family import (
    Values,
    bands,
    binary,
    family,
    named,
    pooled,
    stacked,
    unstacked,
)
from patrec_dask.imaging.arrays import as_grey, components
from patrec_dask.imaging.strokes import thin
from patrec_dask.page import PICTURE, Floats, Grey, Integers

MOST = 8  # of anything that is counted
DOT = 0.3  # of the largest part's ink, at most
_RING_BITS = np.array([[8, 4, 2], [16, 0, 1], [32, 64, 128]], np.float32)
_RINGS = np.arange(256)
# The strokes that leave a pixel are the runs of ink in the ring around it.
_STROKES = np.bitwise_count(_RINGS & ~(_RINGS << 1 | _RINGS >> 7)).astype(np.uint8)
_POINTS = {"ends": 1, "branches": 3, "crosses": 4}
_QUARTERS = "top-left", "top-right", "bottom-left", "bottom-right"


@family(named("skeleton", ("horizontal", "rising", "vertical", "falling"), 4, 4))
def skeleton_directions(pictures: Grey) -> Values:
    """The length of stroke that runs each way in each zone."""
    rings = _rings(pictures)
    planes = np.stack([rings >> way & 1 for way in range(4)], axis=1)
    return np.sqrt(pooled(planes, bands(4)) * 4).clip(0, 1)


@family(["aspect", "loops", *named(_POINTS, ("all", *_QUARTERS))])
def structure(pictures: Grey) -> Floats:
    """`aspect` is the width over the width and height together; the rest are counts over 8."""
    ink = binary(pictures)
    width, height = (_extents(np.asarray(ink.any(axis=axis))) for axis in (1, 2))
    paper = stacked(ink.view(np.uint8)) ^ 1
    holes = cv2.connectedComponentsWithStats(paper, connectivity=4)[2][2:]  # past ink and border
    counts = [np.bincount(holes[:, 1] // (PICTURE + 2), minlength=len(ink))]
    strokes = _STROKES[_rings(pictures)]
    for number in _POINTS.values():
        quarters = (pooled(strokes == number, bands(2)) * (PICTURE / 2) ** 2).reshape(-1, 4)
        counts += [quarters.sum(axis=1), *quarters.T]
    return np.column_stack([width / (width + height), np.array(counts).T.clip(0, MOST) / MOST])


@family([*named("dots", ("above", "beside", "below")), "dots-x", "dots-y"])
def dots(pictures: Grey) -> Floats:
    """How many small parts lie above, beside and below the largest, over 4; and their middle."""
    x, top, width, height, area = components(stacked(binary(pictures).view(np.uint8)) > 0)[1].T
    (glyph, top), count = np.divmod(top - 1, PICTURE + 2), len(pictures)
    body, order = np.zeros(count, np.intp), np.argsort(area, kind="stable")
    body[glyph[order]] = order
    own = body[glyph]
    is_dot, middle = area <= DOT * area[own], top + height / 2
    place = (middle > top[own] + 0.25 * height[own]) * 1 + (middle > top[own] + 0.75 * height[own])
    counts = np.bincount(glyph * 3 + place, is_dot, count * 3).reshape(count, 3)
    middles = [np.bincount(glyph, is_dot * way, count) for way in (x - 1 + width / 2, middle)]
    return np.column_stack([counts.clip(0, 4) / 4, *(middles / counts.sum(1).clip(1) / PICTURE)])


def _rings(pictures: Grey) -> Grey:
    """For each pixel of the skeleton, a bit for each neighbour: east first, then anticlockwise."""
    skeleton = thin(stacked(pictures))
    return unstacked(as_grey(cv2.filter2D(skeleton & 1, -1, _RING_BITS)) & skeleton)


def _extents(inked: np.ndarray) -> Integers:
    return np.asarray(PICTURE - inked.argmax(axis=1) - inked[:, ::-1].argmax(axis=1))
