"""Tell a second scan of a page from another page, even from another filling of the same form."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from patrec_dask.imaging.arrays import morph, morph_mask
from patrec_dask.page import LIKENESS_LEVELS, Floats, Portrait, Word

ALIKE = 0.8  # the correlation of two scans' fine detail, at least
FRESH_INK = 0.45  # of a page's usual stroke: more than this on one scan alone is other writing
SURE = 0.7
WORDS_A_SLIP = 1000  # among so many, one may be misread with confidence


class _Softened(NamedTuple):
    ink: np.ndarray
    inner: np.ndarray  # 1 where the ink is to be trusted, away from edges and shadows
    writing: np.ndarray  # the ink around its middle alone, which no dark border outweighs


def say_the_same(first: Sequence[Word], second: Sequence[Word]) -> bool:
    """No word that is sure on both pages differs by more than a misreading would."""
    ours, theirs = ([word.text for word in own] for own in (first, second))
    allowed = len(ours) // WORDS_A_SLIP
    for kind, a, a_stop, b, b_stop in Levenshtein.opcodes(ours, theirs).as_list():
        # A space more or fewer pairs the wrong words, but leaves each in the other's text.
        near_a, near_b = (
            "".join(ours[max(a - 2, 0) : a_stop + 2]),
            "".join(theirs[max(b - 2, 0) : b_stop + 2]),
        )
        pairs = zip(first[a:a_stop], second[b:b_stop], strict=True) if kind == "replace" else ()
        allowed -= sum(
            _contradicts(x, y) and x.text not in near_b and y.text not in near_a for x, y in pairs
        )
        if allowed < 0:
            return False
    return True


def _contradicts(a: Word, b: Word) -> bool:
    figures = ["".join(filter(str.isdigit, word.text)) for word in (a, b)]
    letters = ["".join(filter(str.isalpha, word.text)).casefold() for word in (a, b)]
    differs = (all(figures) and figures[0] != figures[1]) or Levenshtein.distance(*letters) > 1
    return differs and min(a.confidence, b.confidence) > SURE


def look_the_same(first: Portrait, second: Portrait, is_turned: bool) -> bool:
    """One is laid over the other by their frames, or failing that by their whole pages."""
    sign = -1 if is_turned else 1
    by_frames = second.frame[2:4] / first.frame[2:4], first.frame[:2], second.frame[:2]
    by_pages = second.frame[4:] / first.frame[4:], first.frame[4:] / 2, second.frame[4:] / 2
    pair = _softened(first), _softened(second)
    for (scales, ours, theirs), coarsest in (
        (by_frames, 3),
        (by_frames, 1),
        (by_frames, 2),
        (by_pages, 4),
    ):
        scale = sign * scales.prod() ** 0.5
        with suppress(cv2.error):  # they would not come together
            alike, fresh = _compare(
                *pair, np.column_stack([scale * np.eye(2), theirs - scale * ours]), coarsest
            )
            if alike > ALIKE:
                return fresh < FRESH_INK
    return False


def _compare(
    first: _Softened, second: _Softened, matrix: Floats, coarsest: int
) -> tuple[float, float]:
    """How alike their fine detail is, and the most ink that is on one alone."""
    (a, inner_a, _), (b, inner_b, _) = first, second
    matrix = _aligned(first.writing, second.writing, matrix, coarsest)
    b, inner_b = (
        cv2.warpAffine(own, matrix, a.shape[::-1], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        for own in (b, inner_b)
    )
    is_shared = inner_a * inner_b > 0.99
    fine = [_detail(own)[is_shared] for own in (a, b)]
    alike = float(fine[0] @ fine[1] / (np.linalg.norm(fine[0]) * np.linalg.norm(fine[1]) + 1e-6))
    a, b = (
        own / max(float((own[is_shared] ** 2).sum() / max(own[is_shared].sum(), 1)), 1e-3)
        for own in (a, b)
    )
    fresh = (
        cv2.blur(
            (one - 1.3 * cv2.dilate(np.asarray(other, np.float32), np.ones((3, 3)))).clip(0)
            * is_shared,
            (4, 4),
        )
        for one, other in ((a, b), (b, a))
    )
    return alike, max(float(own.max()) for own in fresh)


def _softened(portrait: Portrait) -> _Softened:
    ink, (height, width) = (
        cv2.GaussianBlur(portrait.ink.astype(np.float32), (0, 0), 0.7),
        portrait.ink.shape,
    )
    is_solid = morph(portrait.ink, cv2.MORPH_OPEN, 5, 5) > LIKENESS_LEVELS // 2
    inner = np.zeros_like(ink)
    inner[height // 25 : height - height // 25, width // 25 : width - width // 25] = 1
    is_edge = (
        np.maximum(*(morph(portrait.ink, cv2.MORPH_OPEN, *s) for s in ((1, 61), (61, 1))))
        > 0.6 * LIKENESS_LEVELS
    )
    inner *= ~morph_mask(is_solid, cv2.MORPH_DILATE, 9, 9) & ~morph_mask(
        is_edge, cv2.MORPH_DILATE, 5, 5
    )
    x, y, across, down = portrait.frame[:4]
    window = np.outer(
        *(
            np.abs(np.arange(n) - at) < 2.3 * spread
            for n, at, spread in ((height, y, down), (width, x, across))
        )
    )
    return _Softened(ink, inner, ink * inner * window)


def _aligned(a: np.ndarray, b: np.ndarray, matrix: Floats, coarsest: int) -> Floats:
    """The affine map from one to the other, found on ever finer copies."""
    stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-3
    pyramid = [(a, b)]
    while len(pyramid) <= coarsest:
        pyramid.append((cv2.pyrDown(pyramid[-1][0]), cv2.pyrDown(pyramid[-1][1])))
    for level in range(coarsest, 0, -1):
        ours, theirs = pyramid[level] if level > 1 else map(_detail, pyramid[level])
        start = (matrix / (1, 1, 2**level)).astype(np.float32)
        matrix = cv2.findTransformECC(
            ours, theirs, start, cv2.MOTION_AFFINE, stop, np.ones(theirs.shape, np.uint8), 1
        )[1] * (
            1,
            1,
            2**level,
        )
    return matrix


def _detail(ink: np.ndarray) -> np.ndarray:
    return np.asarray(ink - cv2.blur(ink, (7, 7)))
