"""Bring glyphs to one size, slant and weight, so that features measure shape alone."""

import math

import cv2
import numba
import numpy as np

from patrec_dask.features.family import stacked, unstacked
from patrec_dask.imaging.arrays import as_grey
from patrec_dask.imaging.strokes import STROKE_NORMALISERS
from patrec_dask.page import PICTURE, Floats, Grey
from patrec_dask.settings import Normalisation

INNER = PICTURE - 2  # the side that a glyph is brought to
SPREAD = 4.4  # standard deviations of the ink that count as its extent
INKED = 60  # of 255
USUAL_INK = 190  # the mean of an ordinary glyph's ink, weighted by itself
LARGEST_SIDE = 64  # of a picture that is waiting to be normalised


def normalise(pictures: Grey, choices: Normalisation) -> Grey:
    """(n, height, width) to (n, 32, 32), both with ink 255 on 0."""
    count, height, width = pictures.shape
    if (choices.size, choices.slant, height, width) != ("none", "none", PICTURE, PICTURE):
        pictures = np.ascontiguousarray(pictures)
        x, y, lean, across, down = _frames(
            pictures, choices.slant == "moments", choices.size == "moments"
        ).T
        if choices.size == "none":
            x = (width - 1) / 2 + lean * ((height - 1) / 2 - y)
            y = np.full(count, (height - 1) / 2)
            steps = np.full((2, count), max(height, width, PICTURE) / PICTURE)
        else:
            steps = _steps(np.array([across, down]), choices.size)
        pictures = _resample(
            pictures, np.column_stack([x, y, lean, *steps]), choices.size != "none"
        )
    if choices.strokes != "none" and count:
        pictures = unstacked(STROKE_NORMALISERS[choices.strokes](stacked(pictures)))
    return pictures


def cropped(ink: Grey) -> Grey:
    """Cut to its ink, and shrunk if that is still larger than is of any use."""
    x, y, width, height = cv2.boundingRect((ink > INKED).view(np.uint8))
    ink = ink[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1]
    if (scale := LARGEST_SIDE / max(ink.shape)) >= 1:
        return ink.copy()
    size = [max(1, round(side * scale)) for side in ink.shape[::-1]]
    small = cv2.resize(ink, size, interpolation=cv2.INTER_AREA)
    return as_grey(cv2.convertScaleAbs(small, alpha=255 / max(small.max(), 1)))  # hairlines fade


def _steps(extents: Floats, size: str) -> Floats:
    """Source pixels to each new pixel, across and down."""
    shares = extents / extents.max(axis=0)
    if size == "stretch":
        shares = np.ones_like(shares)
    elif size == "moments":  # narrow glyphs are widened, but a 1 does not become a block
        shares = np.sqrt(np.sin(np.pi / 2 * shares))
    return np.asarray(extents / (shares * INNER))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _frames(pictures: Grey, finds_lean: bool, by_moments: bool) -> Floats:
    """Of each glyph: its middle, its lean, and its width and height once it stands upright."""
    count, height, width = pictures.shape
    frames = np.zeros((count, 5))
    for glyph in range(count):
        mass = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0
        for y in range(height):
            for x in range(width):
                ink = int(pictures[glyph, y, x])
                mass, sum_x, sum_y = mass + ink, sum_x + ink * x, sum_y + ink * y
                sum_xx, sum_xy = sum_xx + ink * x * x, sum_xy + ink * x * y
                sum_yy += ink * y * y
        mass = max(mass, 1)
        mid_x, mid_y = sum_x / mass, sum_y / mass
        # A pixel is a square, with a variance of its own.
        xx, yy = sum_xx / mass - mid_x**2 + 1 / 12, sum_yy / mass - mid_y**2 + 1 / 12
        xy = sum_xy / mass - mid_x * mid_y
        lean = min(max(xy / yy, -1.0), 1.0) if finds_lean else 0.0
        across = SPREAD * math.sqrt(xx - 2 * lean * xy + lean * lean * yy)
        frames[glyph] = mid_x, mid_y, lean, across, SPREAD * math.sqrt(yy)
        if by_moments:
            continue
        left, right, top, bottom = 1e9, -1e9, height, -1
        for y in range(height):
            for x in range(width):
                if pictures[glyph, y, x] > INKED:
                    upright = x - lean * (y - mid_y)
                    left, right, top, bottom = (
                        min(left, upright),
                        max(right, upright),
                        min(top, y),
                        y,
                    )
        if bottom >= 0:
            middle = (top + bottom) / 2
            mid_x = (left + right) / 2 + lean * (middle - mid_y)
            frames[glyph] = mid_x, middle, lean, right - left + 1, float(bottom - top + 1)
    return frames


@numba.njit(cache=True, nogil=True, fastmath=True)
def _resample(pictures: Grey, views: Floats, darkens: bool) -> Grey:
    """Bilinear, with as many samples to a pixel as keep thin strokes from falling between."""
    count, height, width = pictures.shape
    result = np.zeros((count, PICTURE, PICTURE), np.uint8)
    source = np.zeros((height + 2, width + 2), np.float32)
    for glyph in range(count):
        source[1:-1, 1:-1] = pictures[glyph]
        mid_x, mid_y, lean, step_x, step_y = views[glyph]
        fine = max(1, math.ceil(max(step_x, step_y) - 0.3))
        sums = np.zeros((PICTURE, PICTURE), np.float32)
        for row in range(PICTURE * fine):
            down = ((row + 0.5) / fine - PICTURE / 2) * step_y
            y = mid_y + down + 1
            if not 0 <= y < height + 1:
                continue
            above, below, lower = source[int(y)], source[int(y) + 1], y - int(y)
            start = mid_x + lean * down + (0.5 / fine - PICTURE / 2) * step_x + 1
            for column in range(PICTURE):
                for part in range(fine):
                    x = start + (column + part / fine) * step_x
                    if 0 <= x < width + 1:
                        left, further = int(x), x - int(x)
                        near = above[left] + lower * (below[left] - above[left])
                        far = above[left + 1] + lower * (below[left + 1] - above[left + 1])
                        sums[row // fine, column] += near + further * (far - near)
        # A hairline fades as it shrinks, and would break up at any threshold.
        usual = (sums * sums).sum() / max(sums.sum(), 1) / fine**2
        gain = max(1, (USUAL_INK / max(usual, 1)) ** 2) if darkens else 1
        result[glyph] = np.minimum(sums * (gain / fine**2) + 0.5, 255)
    return result
