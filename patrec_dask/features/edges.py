"""Histograms of the direction of edges, by the operators of Sobel, Roberts, Kirsch and Robinson."""

import cv2
import numba
import numpy as np

from patrec_dask.features.family import Values, family, named, pooled, stacked, unstacked
from patrec_dask.imaging.edges import KIRSCH, ROBERTS, ROBINSON, SOBEL, respond
from patrec_dask.page import PICTURE, Grey

DIRECTIONS, GRID = 12, 6


def _soft_zones() -> Values:
    """Gaussians in place of square zones, so that a stroke may shift a little unnoticed."""
    pitch = PICTURE / GRID
    apart = np.arange(PICTURE)[:, None] + 0.5 - pitch * (np.arange(GRID) + 0.5)
    weights = np.exp(-0.5 * (apart / (0.45 * pitch)) ** 2)
    return np.asarray(weights / weights.sum(axis=0).max(), np.float32)


SOFT_ZONES = _soft_zones()
_DEGREES = range(0, 360, 360 // DIRECTIONS)


@family(named("sobel", GRID, GRID, _DEGREES))
def sobel(pictures: Grey) -> Values:
    return _histograms(pictures, SOBEL / 4)


@family(named("roberts", GRID, GRID, _DEGREES))
def roberts(pictures: Grey) -> Values:
    return _histograms(pictures, ROBERTS / 1.5)


@family(named("kirsch", ("horizontal", "rising", "vertical", "falling"), GRID, GRID))
def kirsch(pictures: Grey) -> Values:
    """For each way that an edge can lie, the stronger of the two masks that face across it."""
    responses = np.abs(respond(stacked(pictures), KIRSCH / (15 * 255)))
    planes = [unstacked(plane) for plane in np.maximum(responses[:4], responses[4:])]
    return np.sqrt(np.stack([pooled(plane, SOFT_ZONES) for plane in planes], axis=1))


@family(named("robinson", PICTURE, PICTURE))
def robinson(pictures: Grey) -> Values:
    """The strongest of the eight compass masks at each pixel; four are the others negated."""
    return unstacked(np.abs(respond(stacked(pictures), ROBINSON[:4] / (4 * 255))).max(axis=0))


def _histograms(pictures: Grey, masks: np.ndarray) -> Values:
    """Square-rooted, which makes the counts nearly Gaussian."""
    across, down = respond(stacked(pictures), masks / 255)
    strengths, angles = cv2.cartToPolar(across, down)
    return np.sqrt(_pool(strengths, angles, SOFT_ZONES))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pool(strengths: Values, angles: Values, zones: Values) -> Values:
    """Share each gradient between its two nearest directions, then sum them zone by zone."""
    count = len(strengths) // (PICTURE + 2)
    sums = np.empty((count, GRID, GRID, DIRECTIONS), np.float32)
    planes = np.empty((PICTURE, PICTURE * DIRECTIONS), np.float32)
    weights = np.ascontiguousarray(zones.T)
    for glyph in range(count):
        planes[:] = 0
        for y in range(PICTURE):
            row = glyph * (PICTURE + 2) + y + 1
            for x in range(PICTURE):
                turn = angles[row, x + 1] * np.float32(DIRECTIONS / (2 * np.pi))
                below = min(np.uint32(turn), np.uint32(DIRECTIONS - 1))
                above = below + 1 if below < DIRECTIONS - 1 else 0
                share = min(turn - np.float32(below), np.float32(1)) * strengths[row, x + 1]
                planes[y, x * DIRECTIONS + below] = strengths[row, x + 1] - share
                planes[y, x * DIRECTIONS + above] = share
        by_rows = (weights @ planes).reshape(GRID, PICTURE, DIRECTIONS)
        for zone in range(GRID):
            np.dot(weights, by_rows[zone], sums[glyph, zone])
    return sums
