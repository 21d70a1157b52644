"""OpenCV's most used calls, with the types that the rest of the package works in."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from patrec_dask.page import Grey, Integers, Mask

_STEPS = {  # whether the ink grows or shrinks in each
    cv2.MORPH_DILATE: [True],
    cv2.MORPH_ERODE: [False],
    cv2.MORPH_OPEN: [False, True],
    cv2.MORPH_CLOSE: [True, False],
}


def as_grey(image: object) -> Grey:
    return np.asarray(image, np.uint8)


def morph(image: Grey, operation: int, height: int, width: int) -> Grey:
    """A morphological operation with a rectangle, made odd so that nothing shifts."""
    return as_grey(cv2.morphologyEx(image, operation, np.ones((height | 1, width | 1), np.uint8)))


def morph_mask(mask: Mask, operation: int, height: int, width: int) -> Mask:
    if max(height, width) < 12:
        return morph(mask.view(np.uint8), operation, height, width).view(np.bool_)
    for grows in _STEPS[operation]:
        mask = _swept(_swept(mask, height | 1, grows).T, width | 1, grows).T
    return np.ascontiguousarray(mask)


def _swept(mask: Mask, length: int, grows: bool) -> Mask:
    """Along the first axis, by a reach that doubles: OpenCV's time grows with the length itself."""
    if length == 1:
        return mask
    swept = np.full_like(mask, not grows, shape=(len(mask) + length - 1, mask.shape[1]))
    swept[length // 2 : length // 2 + len(mask)] = mask
    while len(swept) > len(mask):
        step = min(len(swept) - len(mask), len(mask) + length - len(swept))
        swept = swept[:-step] | swept[step:] if grows else swept[:-step] & swept[step:]
    return swept


def halve(image: Grey) -> Grey:
    """Each pixel is the mean of four; an odd last row or column is dropped."""
    height, width = image.shape[0] // 2, image.shape[1] // 2
    if not height or not width:
        return image
    even = image[: 2 * height, : 2 * width]
    return as_grey(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))


def resize(image: Grey, shape: tuple[int, ...]) -> Grey:
    method = cv2.INTER_AREA if shape[0] < image.shape[0] else cv2.INTER_LINEAR
    return as_grey(cv2.resize(image, (shape[1], shape[0]), interpolation=method))


def on_one_canvas(inks: Sequence[Grey]) -> Grey:
    """Each in the middle of a picture that is large enough for all."""
    sides = np.array([ink.shape for ink in inks]).reshape(-1, 2)
    canvas = np.zeros((len(inks), *sides.max(axis=0, initial=1)), np.uint8)
    corners = ((canvas.shape[1:] - sides) // 2).tolist()
    for picture, ink, (top, left) in zip(canvas, inks, corners, strict=True):
        picture[top : top + ink.shape[0], left : left + ink.shape[1]] = ink
    return canvas


def histogram(image: Grey) -> Integers:
    return cv2.calcHist([image], [0], None, [256], [0, 256]).ravel().astype(np.int64)


def percentile(image: Grey, share: float) -> int:
    """The grey level with `share` of the pixels at or below it."""
    counts = histogram(image).cumsum()
    return int(np.searchsorted(counts, share * counts[-1]))


def components(mask: Mask) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Labels from 1, and for each a row of x, y, width, height and area."""
    count, found = cv2.connectedComponents(mask.view(np.uint8), connectivity=8)
    labels = np.asarray(found, np.int32)
    # OpenCV's own statistics visit every pixel. Measuring runs of ink is four times quicker.
    edges_at = np.empty((mask.shape[0], mask.shape[1] + 1), bool)
    edges_at[:, 0], edges_at[:, -1] = mask[:, 0], mask[:, -1]
    np.not_equal(mask[:, 1:], mask[:, :-1], out=edges_at[:, 1:-1])
    starts, stops = np.flatnonzero(edges_at).reshape(-1, 2).T
    y, x = np.divmod(starts, edges_at.shape[1])
    owners, lengths = labels[y, x] - 1, stops - starts
    edges = np.full((4, count - 1), mask.size + 1)
    for edge, values in zip(edges, (x, y, -(x + lengths), -(y + 1)), strict=True):
        np.minimum.at(edge, owners, values)
    stats = [*edges[:2], *(-edges[2:] - edges[:2]), np.bincount(owners, lengths, count - 1)]
    return labels, np.column_stack(stats).astype(np.int32)
