"""Ink that is not writing: rules, boxes, scanner borders, punch holes and black bands."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from patrec_dask.imaging.arrays import morph_mask
from patrec_dask.page import Mask

Stats = NDArray[np.int32]  # a row of x, y, width, height and area for each component


def find_rules(ink: Mask, stats: Stats, letter_size: float, upright: bool) -> Mask:
    """Long thin strokes, which may lean or be broken: rules, underlines and the sides of boxes."""

    def along(mask: Mask, operation: int, long: float, short: float) -> Mask:
        sides = (long, short) if upright else (short, long)
        return morph_mask(mask, operation, *map(round, sides))

    lengths, girths = stats[:, [3, 2] if upright else [2, 3]].T
    # Thickened, the feet of a word's letters would join into a rule; their stems do not.
    strokes = along(ink, cv2.MORPH_DILATE, 1, 3) if upright else ink
    strokes = along(strokes, cv2.MORPH_OPEN, letter_size * (5 if upright else 7), 1)
    strokes &= ~along(strokes, cv2.MORPH_OPEN, 1, 0.7 * letter_size + 2 * upright)

    dashes = strokes.copy()
    for x, y, width, height, _ in stats[
        (girths < 0.33 * letter_size) & (lengths > 2 * girths)
    ].tolist():
        dashes[y : y + height, x : x + width] = True
    dashes = along(along(dashes, cv2.MORPH_DILATE, 1, 3), cv2.MORPH_CLOSE, 0.6 * letter_size, 1)
    return along(strokes, cv2.MORPH_DILATE, 3, 3) | along(
        dashes, cv2.MORPH_OPEN, 9 * letter_size, 1
    )


def is_border(stats: Stats, shape: tuple[int, ...], letter_size: float) -> Mask:
    """Large components that reach the edge of the image: the scanner's lid, the next leaf."""
    x, y, width, height, _ = stats.T
    at_edge = (x == 0) | (y == 0) | (x + width == shape[1]) | (y + height == shape[0])
    is_long = (width > 0.3 * shape[1]) | (height > 0.3 * shape[0])
    return np.asarray(at_edge & is_long & (np.maximum(width, height) > 12 * letter_size))


def is_punch_hole(stats: Stats, letter_size: float) -> Mask:
    """Solid discs that are larger than a letter."""
    _, _, width, height, area = stats.T
    is_round = (np.abs(width - height) < 0.2 * height) & (
        np.abs(area / (width * height) - 0.78) < 0.06
    )
    return np.asarray(is_round & (height > 1.5 * letter_size))


def find_black_bands(
    labels: NDArray[np.int32], stats: Stats, letter_size: float
) -> list[NDArray[np.int32]]:
    """The outlines of solid black panels that have white writing on them."""
    _, _, widths, heights, areas = stats.T
    is_slab = (heights > 1.2 * letter_size) & (widths > 4 * letter_size)
    outlines = []
    for index in np.flatnonzero(is_slab & (areas > 0.55 * widths * heights)):
        x, y, width, height, area = stats[index].tolist()
        slab = (labels[y : y + height, x : x + width] == index + 1).view(np.uint8)
        contours, _ = cv2.findContours(slab, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE, offset=(x, y))
        outline, *holes = sorted(contours, key=cv2.contourArea, reverse=True)
        enclosed = cv2.contourArea(outline)
        is_panel = enclosed > 0.85 * cv2.contourArea(cv2.convexHull(outline))
        is_panel &= len(holes) * letter_size**2 < enclosed  # any more are the dots of a half-tone
        if is_panel and 0.55 < area / enclosed < 0.985 and _are_letters(holes, letter_size):
            outlines.append(np.asarray(outline, np.int32))
    return outlines


def _are_letters(holes: Sequence[np.ndarray], letter_size: float) -> bool:
    """The white in a dark photograph comes in all sizes; letters are much alike."""
    _, _, widths, heights = np.array([cv2.boundingRect(hole) for hole in holes]).reshape(-1, 4).T
    is_tall = heights > 0.5 * letter_size
    if is_tall.sum() < 3:
        return False
    is_alike = np.abs(np.log(heights / np.median(heights[is_tall]))) < 0.6
    return bool(
        is_alike.mean() > 0.5
        and widths[is_alike].sum() > 0.7 * widths.sum()
        and heights.max() < 6 * np.median(heights[is_tall])
    )
