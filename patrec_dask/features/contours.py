"""What is met on a walk around a glyph: chain codes, their zones, profiles and Fourier terms."""

from typing import NamedTuple

import cv2
import numpy as np

from patrec_dask.features.family import binary, family, named, stacked
from patrec_dask.page import PICTURE, Floats, Grey, Integers

ZONES = 4
STOPS = 64  # even steps in which an outline is walked
HARMONICS = 10
_CODES = np.array([[3, 2, 1], [4, 0, 0], [5, 6, 7]])  # Freeman's: 0 is east, and 2 north
_HARMONICS = [*range(1, HARMONICS + 1), *range(-HARMONICS, 0)]


class _Contours(NamedTuple):
    """A row for each step of every contour, outer and inner. Outer ones run anticlockwise."""

    glyph: Integers
    x: Integers
    y: Integers
    following: Integers
    starts: Integers  # the first row of each contour, which is an outer one's topmost pixel
    lengths: Integers

    @classmethod
    def of(cls, pictures: Grey) -> "_Contours":
        ink = stacked(binary(pictures).view(np.uint8))
        found = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        lengths = np.array([len(contour) for contour in found], np.int64)
        x, down = np.concatenate([np.zeros((0, 1, 2), np.int64), *found])[:, 0].T - 1
        starts, following = np.cumsum(lengths) - lengths, np.arange(1, len(x) + 1)
        following[starts + lengths - 1] = starts
        glyph, y = np.divmod(down, PICTURE + 2)
        return cls(glyph, x, y, following, starts, lengths)

    @property
    def codes(self) -> Integers:
        return _CODES[self.y[self.following] - self.y + 1, self.x[self.following] - self.x + 1]

    def outlines(self, count: int) -> np.ndarray:
        """(count, STOPS): x + iy, evenly along each glyph's longest contour; 0 if it has none."""
        longest = np.full(count, -1)
        order = np.argsort(self.lengths, kind="stable")  # the last to be written stays
        longest[self.glyph[self.starts[order]]] = order
        own = longest[longest >= 0, None]
        rows, further = np.divmod(np.arange(STOPS) * self.lengths[own] / STOPS, 1)
        rows, points = self.starts[own] + rows.astype(np.intp), self.x + 1j * self.y
        outlines = np.zeros((count, STOPS), complex)
        outlines[longest >= 0] = points[rows] + further * (
            points[self.following[rows]] - points[rows]
        )
        return outlines


@family(named("contour", ZONES, ZONES, 8))
def contour_directions(pictures: Grey) -> Floats:
    contours, side = _Contours.of(pictures), PICTURE // ZONES
    zone = contours.y // side * ZONES + contours.x // side
    counts = _counts(contours.glyph, zone * 8 + contours.codes, len(pictures), ZONES**2 * 8)
    return np.sqrt(counts / (3 * side)).clip(0, 1)


@family(named(("chain-code", "chain-turn"), 8))
def chain_codes(pictures: Grey) -> Floats:
    """The share of each code, and of each change of code, which a turned glyph keeps."""
    contours = _Contours.of(pictures)
    codes = contours.codes
    kinds = codes, (codes[contours.following] - codes) % 8
    counts = np.stack([_counts(contours.glyph, own, len(pictures), 8) for own in kinds], axis=1)
    return np.asarray(counts / counts.sum(axis=2, keepdims=True).clip(1))


@family(named(("left-in", "right-in", "left-out", "right-out"), PICTURE // 2))
def contour_profiles(pictures: Grey) -> Floats:
    """The outline is parted at its top and its foot. Each half has an inner and an outer edge."""
    outlines = _Contours.of(pictures).outlines(len(pictures))
    is_right = np.arange(STOPS) > outlines.imag.argmax(axis=1)[:, None]
    places = np.arange(len(pictures))[:, None], is_right * 1, (outlines.imag // 2).astype(np.intp)
    # Measured from its own side of the picture, a half's outer edge is its nearest point.
    depths = np.where(is_right, PICTURE - 1 - outlines.real, outlines.real) / PICTURE
    inner, outer = (np.full((len(pictures), 2, PICTURE // 2), start) for start in (-1.0, 1.0))
    np.maximum.at(inner, places, depths)
    np.minimum.at(outer, places, depths)
    return np.hstack([np.abs(inner), outer])


@family(named("fourier", ("size", "real", "imaginary"), _HARMONICS), lowest=-1)
def fourier(pictures: Grey) -> Floats:
    """Harmonics of the outline, whatever its place and size. Their sizes ignore turning too."""
    terms = np.fft.fft(_Contours.of(pictures).outlines(len(pictures)))[:, _HARMONICS]
    terms /= np.linalg.norm(terms, axis=1, keepdims=True).clip(1e-9)
    return np.hstack([np.abs(terms), terms.real, terms.imag])


def _counts(glyphs: Integers, kinds: Integers, count: int, width: int) -> Integers:
    return np.bincount(glyphs * width + kinds, minlength=count * width).reshape(count, width)
