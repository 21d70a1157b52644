"""From any scan to dark ink on even white paper."""

from collections.abc import Callable

import cv2
import numpy as np

from patrec_dask.imaging.arrays import as_grey, morph, percentile, resize
from patrec_dask.page import Grey

GREY_CONVERSIONS: dict[str, Callable[[Grey], Grey]] = {
    "luminance": lambda rgb: as_grey(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)),
    "lightest": lambda rgb: rgb.max(axis=2),  # coloured stamps and rulings drop out
    "darkest": lambda rgb: rgb.min(axis=2),  # coloured ink turns black
}

SHARPENERS: dict[str, Callable[[Grey], Grey]] = {
    "none": lambda grey: grey,
    "unsharp-mask": lambda grey: as_grey(
        cv2.addWeighted(grey, 2, cv2.GaussianBlur(grey, (0, 0), 1.5), -1, 0)
    ),
    "laplacian": lambda grey: as_grey(
        cv2.filter2D(grey, -1, np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32))
    ),
}

# Each takes a sample of the page and the width of a window that is wider than any stroke.
PAPER_ESTIMATES: dict[str, Callable[[Grey, int], Grey]] = {
    "closing": lambda grey, window: morph(grey, cv2.MORPH_CLOSE, window, window),
    "median": lambda grey, window: as_grey(cv2.medianBlur(grey, 2 * window + 1)),
    "none": lambda grey, _: np.full_like(grey, percentile(grey, 0.7)),
}
PAPER_SAMPLE_SIDE = 400


def sample(grey: Grey, side: int) -> Grey:
    """Every nth pixel, so that the longer side is about `side`. Levels are not averaged."""
    step = max(1, round(max(grey.shape) / side))
    return (
        np.ascontiguousarray(grey[step // 2 :: step, step // 2 :: step])
        if min(grey.shape) > step
        else grey
    )


def is_bilevel(grey: Grey) -> bool:
    levels = sample(grey, PAPER_SAMPLE_SIDE)
    return cv2.countNonZero(cv2.inRange(levels, np.array(1), np.array(254))) == 0


def is_negative(grey: Grey) -> bool:
    """Writing is the thin minority of a page: is it lighter than what surrounds it?"""
    small = sample(grey, PAPER_SAMPLE_SIDE).astype(np.float32)
    contrast = small - cv2.blur(small, (21, 21))
    cubes = contrast * contrast * contrast
    return bool(cubes.sum() > 0.15 * np.abs(cubes).sum())


def estimate_paper(grey: Grey, method: str = "closing") -> Grey:
    """A small picture of the page without its ink. Pictures and black borders count as ink."""
    small = sample(grey, PAPER_SAMPLE_SIDE)
    window = 9 if max(grey.shape) > 2 * PAPER_SAMPLE_SIDE else 21
    paper = PAPER_ESTIMATES[method](as_grey(cv2.blur(small, (2, 2))), window)
    darkest = max(1, percentile(paper, 0.8) * 2 // 5)
    return as_grey(cv2.blur(np.maximum(paper, darkest), (3, 3)))


def flatten(grey: Grey, paper: Grey) -> Grey:
    """Divide out stains, shadows and the paper's own tone."""
    return as_grey(cv2.divide(grey, resize(paper, grey.shape), scale=255))
