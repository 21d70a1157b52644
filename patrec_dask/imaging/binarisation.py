"""Which pixels are ink."""

from collections.abc import Callable

import cv2
import numpy as np
from skimage import filters  # whose functions load only when they are first used

from patrec_dask.imaging.arrays import as_grey, components, histogram, morph, morph_mask
from patrec_dask.imaging.strokes import stroke_width
from patrec_dask.imaging.tone import flatten, is_bilevel
from patrec_dask.page import Grey, Integers, Mask

FAINTEST_INK = 24  # grey levels below the paper; less than this is the paper's own grain
WINDOW = 41
EDGE_LEVEL = 0.58  # how far from ink to paper a blurred edge still counts as ink


def binarise(grey: Grey, method: str = "stroke-edges") -> Mask:
    """True for the ink of a uint8 page that is dark on light."""
    return BINARISERS[method](grey)


def otsu_level(counts: Integers) -> int:
    """The lightest level that is ink, by Otsu's method on a histogram; -1 on a page of one tone."""
    levels = np.flatnonzero(counts)
    if len(levels) < 2:
        return -1
    paper = int(np.searchsorted(counts.cumsum(), 0.8 * counts.sum()))
    level = int(filters.threshold_otsu(hist=(counts[levels], levels)))
    return level if paper <= level else min(level, paper - FAINTEST_INK)


def otsu(grey: Grey) -> Mask:
    return grey <= otsu_level(histogram(grey))


def sauvola(grey: Grey) -> Mask:
    return np.asarray(grey < filters.threshold_sauvola(grey, WINDOW, k=0.2))


def isauvola(grey: Grey) -> Mask:
    """Sauvola's method, keeping only the marks that have a sharp edge (Hadjadj and others)."""
    brightest, darkest = (
        morph(grey, step, 3, 3).astype(np.float32) for step in (cv2.MORPH_DILATE, cv2.MORPH_ERODE)
    )
    contrast = as_grey(255 * (brightest - darkest) / (brightest + darkest + 1e-3))
    return _marks_touching(
        np.asarray(grey < filters.threshold_sauvola(grey, 75, k=0.2)), contrast > _split(contrast)
    )


def by_stroke_edges(grey: Grey) -> Mask:
    """Find the edges of the strokes, and part ink from paper at the grey level that they have.

    Stains and show-through are dark, but blurred; so they have no edges, and set no threshold.
    """
    if is_bilevel(grey):
        return otsu(grey)
    rough = _on_white(grey, 61)
    pen = max(2.0, stroke_width(otsu(rough)))
    flat = _on_white(grey, max(15, round(5 * pen)))
    smooth = as_grey(cv2.GaussianBlur(flat, (0, 0), 1))
    across, down = cv2.spatialGradient(smooth)
    steepness = cv2.magnitude(across.astype(np.float32), down.astype(np.float32))
    strong = max(4.0 * _split(as_grey(steepness.clip(0, 1020) / 4)), FAINTEST_INK * 2)
    edges = cv2.Canny(across, down, 0.6 * strong, 1.4 * strong, L2gradient=True) > 0

    def around(values: np.ndarray) -> np.ndarray:
        return np.asarray(cv2.GaussianBlur(values.astype(np.float32), (0, 0), pen))

    darkest, brightest = (
        morph(smooth, step, 5, 5).astype(np.float32) for step in (cv2.MORPH_ERODE, cv2.MORPH_DILATE)
    )
    density = around(edges)
    level = around(edges * (darkest + EDGE_LEVEL * (brightest - darkest))) / np.maximum(
        density, 1e-6
    )
    ink = (flat <= level) & ((density > 0.03 / pen) | (flat <= otsu_level(histogram(flat))))
    return _marks_touching(ink, morph_mask(edges, cv2.MORPH_DILATE, 3, 3), share=0.5)


def _on_white(grey: Grey, window: int) -> Grey:
    paper = morph(as_grey(cv2.GaussianBlur(grey, (0, 0), 1.5)), cv2.MORPH_CLOSE, window, window)
    return flatten(grey, paper.clip(1))


def _split(values: Grey) -> float:
    return float(filters.threshold_otsu(values))


def _marks_touching(ink: Mask, edges: Mask, share: float = 0) -> Mask:
    """The connected marks of which more than `share` of the outline lies on `edges`."""
    labels, _ = components(ink)
    outline = ink & ~morph_mask(ink, cv2.MORPH_ERODE, 3, 3)
    count = int(labels.max()) + 1
    on_edges = np.bincount(labels[outline], edges[outline], count)
    return np.asarray((on_edges > share * np.bincount(labels[outline], None, count))[labels])


BINARISERS: dict[str, Callable[[Grey], Mask]] = {
    "otsu": otsu,
    "sauvola": sauvola,
    "isauvola": isauvola,
    "stroke-edges": by_stroke_edges,
}
