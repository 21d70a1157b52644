"""The classic measures of match, and what of a picture they may look at.

A measure takes a page, a template and its mask, and gives a fit for each place of the template's
top left corner: the higher the better, so distances come negated.
"""

from collections.abc import Callable
from itertools import product

import cv2
import numba
import numpy as np
from scipy import fft

from patrec_dask.imaging.edges import FREI_CHEN, KIRSCH, respond
from patrec_dask.matching.mark import Ink
from patrec_dask.matching.sweep import Correlator, Turned

Measure = Callable[[Ink, Ink, Ink], Ink]
PIECES = 3  # each way
_HAAR = (
    np.array([np.outer(a, b) for a, b in (((1, 1, 1), (-1, 2, -1)), ((-1, 2, -1), (1, 1, 1)))]) / 6
)


@numba.njit(cache=True, nogil=True, fastmath=True)
def absolute_differences(page: Ink, template: Ink, mask: Ink) -> Ink:
    height, width = page.shape[0] - len(template) + 1, page.shape[1] - template.shape[1] + 1
    fits = np.zeros((height, width), np.float32)
    rows, columns = np.nonzero(mask > 0.5)
    for y in range(height):
        for n in range(len(rows)):
            ink, under, fit = (
                template[rows[n], columns[n]],
                page[y + rows[n], columns[n] :],
                fits[y],
            )
            for x in range(width):
                fit[x] -= abs(under[x] - ink)
    fits /= max(len(rows), 1)
    return fits


def rms_distance(page: Ink, template: Ink, mask: Ink) -> Ink:
    squares = (
        _sums(page * page, mask) - 2 * _sums(page, mask * template) + (mask * template**2).sum()
    )
    return np.asarray(-np.sqrt(squares.clip(0) / max(mask.sum(), 1)))


def inner_product(page: Ink, template: Ink, mask: Ink) -> Ink:
    """With the template less its mean, or solid black would match best."""
    return _sums(page, _centred(template, mask))


def correlation(page: Ink, template: Ink, mask: Ink) -> Ink:
    count, centred = max(mask.sum(), 1), _centred(template, mask)
    spread = _sums(page * page, mask) - _sums(page, mask) ** 2 / count
    return np.asarray(
        _sums(page, centred) / np.sqrt(spread.clip(1e-3 * count) * ((centred**2).sum() + 1e-9))
    )


def matched_filter(page: Ink, template: Ink, mask: Ink) -> Ink:
    """The 4-f correlator, whose filter is the conjugate of the template's transform."""
    return _filtered(page, _centred(template, mask), lambda seen, sought: seen * sought.conj())


def phase_only(page: Ink, template: Ink, mask: Ink) -> Ink:
    def keep_phase(seen: np.ndarray, sought: np.ndarray) -> np.ndarray:
        return np.asarray(
            seen * sought.conj() / (np.abs(sought) + 0.05 * np.abs(sought).max() + 1e-9)
        )

    return _filtered(page, _centred(template, mask), keep_phase)


def joint_transform(page: Ink, template: Ink, mask: Ink) -> Ink:
    """Both lie in one plane. The transform of its power, less each one's own, holds the match."""
    height, width = page.shape
    plane = np.zeros((2, height, 2 * width + 2 * template.shape[1]), np.float32)
    plane[0, :, template.shape[1] :][:, :width] = page
    plane[1, : len(template), : template.shape[1]] = _centred(template, mask)
    shape = [fft.next_fast_len(side, True) for side in (2 * height, plane.shape[2])]
    seen, sought = fft.rfft2(plane, shape)
    fringes = np.abs(seen + sought) ** 2 - np.abs(seen) ** 2 - np.abs(sought) ** 2
    return np.asarray(
        fft.irfft2(fringes, shape)[: height - len(template) + 1, template.shape[1] : width + 1],
        np.float32,
    )


def hit_or_miss(page: Ink, template: Ink, mask: Ink) -> Ink:
    """The lesser of the shares of its ink and of its paper that fit; 1 is the exact transform."""
    level = 0.4 * template.max()
    hits, misses = (
        own / max(own.sum(), 1)
        for own in (mask * (template > 1.2 * level), mask * (template < 0.6 * level))
    )
    is_ink = (page > level).astype(np.float32)
    return np.minimum(_sums(is_ink, hits), _sums(1 - is_ink, misses))


MEASURES: dict[str, Measure] = {
    "sad": absolute_differences,
    "rms": rms_distance,
    "inner-product": inner_product,
    "correlation": correlation,
    "matched-filter": matched_filter,
    "phase-only": phase_only,
    "joint-transform": joint_transform,
    "hit-or-miss": hit_or_miss,
}


def _canny(ink: Ink) -> Ink:
    edges = cv2.Canny((ink.clip(0, 1) * 255).astype(np.uint8), 60, 150)
    return np.asarray(cv2.GaussianBlur(edges * np.float32(1 / 255), (0, 0), 0.7), np.float32)


VIEWS: dict[str, Callable[[Ink], Ink]] = {
    "grey": lambda ink: ink,
    "canny": _canny,
    "kirsch": lambda ink: respond(ink, KIRSCH / 15).max(axis=0),
    "frei-chen": lambda ink: np.linalg.norm(respond(ink, FREI_CHEN), axis=0),
    "haar": lambda ink: respond(ink, _HAAR).max(axis=0).clip(0),  # a dark bar, level or upright
}


def correlator(measure: Measure, view: Callable[[Ink], Ink], in_pieces: bool) -> Correlator:
    def correlate(page: Ink, turned: Turned) -> tuple[Ink, np.ndarray]:
        seen = np.pad(view(page), turned.side // 2)
        fits, turns = np.full(page.shape, -np.inf, np.float32), np.zeros(page.shape, np.uint8)
        for turn, (picture, mask) in enumerate(
            zip(turned.pictures, turned.masks.clip(0, 1), strict=True)
        ):
            arguments = seen, view(picture), mask
            fit = _by_pieces(measure, *arguments) if in_pieces else measure(*arguments)
            turns[fit > fits] = turn
            np.maximum(fits, fit, out=fits)
        return fits, turns

    return correlate


def _by_pieces(measure: Measure, page: Ink, template: Ink, mask: Ink) -> Ink:
    """Each piece may lie a pixel off, and the worst third of them are not counted."""
    edges = np.linspace(0, len(template), PIECES + 1).astype(int)
    height, width = np.subtract(page.shape, template.shape) + 1
    fits = []
    for rows, columns in product(map(slice, edges, edges[1:]), repeat=2):
        if mask[rows, columns].mean() > 0.25:
            fit = measure(
                page, *(np.ascontiguousarray(own[rows, columns]) for own in (template, mask))
            )
            fits.append(
                cv2.dilate(fit, np.ones((2, 2), np.uint8))[rows.start :, columns.start :][
                    :height, :width
                ]
            )
    return np.asarray(np.sort(fits, axis=0)[len(fits) // 3 :].mean(axis=0))


def _centred(template: Ink, mask: Ink) -> Ink:
    return np.asarray(mask * (template - (mask * template).sum() / max(mask.sum(), 1)), np.float32)


def _sums(page: Ink, weights: Ink) -> Ink:
    return np.asarray(cv2.matchTemplate(page, weights.astype(np.float32), cv2.TM_CCORR), np.float32)


def _filtered(page: Ink, template: Ink, mix: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Ink:
    shape = [fft.next_fast_len(side, True) for side in page.shape]
    height, width = np.subtract(page.shape, template.shape) + 1
    return np.asarray(
        fft.irfft2(mix(fft.rfft2(page, shape), fft.rfft2(template, shape)), shape)[:height, :width],
        np.float32,
    )
