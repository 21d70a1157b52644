"""Look for a mark everywhere on a small copy of the page, at every size and every turn."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import product

import cv2
import numba
import numpy as np
from scipy import fft

from patrec_dask.matching.mark import Ink, Inked, Mark, Pose

SIZES = 29, 26, 23, 20  # pixels across the mark: a larger page gets a coarser sweep
EFFORT = 1.6e6  # pixels times turns, at the mark's own scale
SCALES = 0.99 * 2 ** (np.arange(-3, 7) / 5)  # which serve from 0.6 to 2.4
PEAKS = 24  # kept from each scale, for each 100,000 pixels
TILE = 128

# From a page and the mark's turned pictures: the best fit at each place, and which turn gave it.
Correlator = Callable[[Ink, "Turned"], tuple[Ink, np.ndarray]]


class Turned:
    """The mark at the sweep's size, turned in steps that move its rim by about two pixels."""

    def __init__(self, mark: Mark, size: float) -> None:
        self.zoom = mark.zoom_to(size)
        reach = math.ceil(mark.radius * self.zoom) + 1
        count = 4 * math.ceil(2 * math.pi * (reach - 1) / 3 / 4)
        self.radians, small = np.arange(count) * (2 * np.pi / count), mark.at(self.zoom)
        self.side = 2 * reach + 1
        poses = [Pose(self.side / 2, self.side / 2, 1, turn) for turn in self.radians]
        self.pictures, self.masks = (
            np.array(
                [
                    cv2.warpAffine(
                        own, pose.matrix(small.shape), (self.side,) * 2, flags=cv2.INTER_CUBIC
                    )
                    for pose in poses
                ],
                np.float32,
            )
            for own in (small, _hull(small))
        )

    @cached_property
    def spectra(self) -> np.ndarray:
        """Of the outlines' unit filters, two to each, as the real and the imaginary part."""
        filters = np.array([_detail(np.pad(picture, 2)) for picture in self.pictures])
        filters /= np.linalg.norm(filters, axis=(1, 2), keepdims=True)
        tile = TILE * math.ceil(2 * self.side / TILE)
        return np.asarray(
            fft.fft2(filters[::2] - 1j * filters[1::2], (tile, tile)).conj(), np.complex64
        )


def sweep(page: Inked, sizes: list[Turned], correlate: Correlator) -> list[Pose]:
    """The likeliest poses, best first."""
    affordable = (own for own in sizes if page.ink.size * own.zoom**2 * len(own.radians) < EFFORT)
    turned = next(affordable, sizes[-1])
    found = []
    for scale in SCALES.tolist():
        zoom = turned.zoom / scale
        fits, turns = correlate(page.at(zoom), turned)
        y, x = np.nonzero(fits >= cv2.dilate(fits, np.ones((7, 7), np.uint8)))
        best = np.argsort(-fits[y, x], kind="stable")[: PEAKS * (1 + fits.size // 100_000)]
        found += [
            (
                -fits[row, column],
                Pose(
                    (column + 0.5) / zoom,
                    (row + 0.5) / zoom,
                    scale,
                    turned.radians[turns[row, column]],
                ),
            )
            for row, column in zip(y[best].tolist(), x[best].tolist(), strict=True)
        ]
    return [pose for _, pose in sorted(found)]


def whitened_correlation(page: Ink, turned: Turned) -> tuple[Ink, np.ndarray]:
    """A matched filter against the page's own clutter, in which lines of print count for little."""
    detail = _detail(without_stripes(page))
    strength = np.sqrt(cv2.blur(detail * detail, (turned.side * 3 // 4,) * 2).clip(0) + 0.02**2)
    detail /= np.sqrt(cv2.blur(detail * detail, (5, 5)).clip(0) + strength**2)
    tile, reach = turned.spectra.shape[-1], turned.side // 2 + 2
    step = tile - 2 * reach
    padded = np.pad(detail, ((reach, tile), (reach, tile)))
    fits, turns = np.empty_like(page), np.empty(page.shape, np.uint8)
    for top, left in _corners(page.shape, step):
        spectrum = fft.fft2(padded[top : top + tile, left : left + tile])
        height, width = fits[top : top + step, left : left + step].shape
        rows = fft.ifft(turned.spectra * spectrum, axis=1, overwrite_x=True)[:, :height]
        pairs = fft.ifft(rows, axis=2, overwrite_x=True).view(np.float32)
        window = np.s_[top : top + height, left : left + width]
        _keep_best(pairs, fits[window], turns[window])
    return fits, turns


def _corners(shape: tuple[int, ...], step: int) -> Iterator[tuple[int, int]]:
    return product(range(0, shape[0], step), range(0, shape[1], step))


def _detail(ink: Ink) -> Ink:
    return np.asarray(cv2.GaussianBlur(ink, (0, 0), 0.55) - cv2.GaussianBlur(ink, (0, 0), 1.5))


def without_stripes(page: Ink) -> Ink:
    """Less each row's own level: lines of print are most of a page's clutter at this size."""
    return np.asarray(page - cv2.blur(page, (41, 1)))


def _hull(ink: Ink) -> Ink:
    outline = cv2.convexHull(cv2.findNonZero((ink > 0.15 * ink.max()).view(np.uint8)))
    return np.asarray(
        cv2.dilate(cv2.fillConvexPoly(np.zeros_like(ink), outline, 1), np.ones((3, 3), np.uint8)),
        np.float32,
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _keep_best(pairs: Ink, fits: Ink, turns: np.ndarray) -> None:
    """`pairs` holds the fits of two turns side by side at each place."""
    width = fits.shape[1]
    best, which = np.empty(2 * width, np.float32), np.zeros(2 * width, np.int32)
    for y in range(len(fits)):
        best[:] = -1e30
        for pair in range(len(pairs)):
            row = pairs[pair, y]
            for x in range(2 * width):
                is_better = row[x] > best[x]
                best[x], which[x] = (
                    row[x] if is_better else best[x],
                    pair if is_better else which[x],
                )
        for x in range(width):
            second = int(best[2 * x + 1] > best[2 * x])
            fits[y, x], turns[y, x] = best[2 * x + second], 2 * which[2 * x + second] + second
