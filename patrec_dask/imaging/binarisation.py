"""Which pixels are ink."""

from collections.abc import Callable

import numpy as np
from skimage.filters import threshold_otsu, threshold_sauvola

from patrec_dask.imaging.arrays import histogram
from patrec_dask.page import Grey, Mask

FAINTEST_INK = 24  # grey levels below the paper; less than this is the paper's own grain
WINDOW = 41


def binarise(grey: Grey, method: str = "otsu") -> Mask:
    """True for the ink of a uint8 page that is dark on light."""
    return BINARISERS[method](grey)


def otsu_level(grey: Grey) -> int:
    """The lightest level that is ink, by Otsu's method; -1 on a page of one tone."""
    counts = histogram(grey)
    levels = np.flatnonzero(counts)
    if len(levels) < 2:
        return -1
    paper = int(np.searchsorted(counts.cumsum(), 0.8 * grey.size))
    level = int(threshold_otsu(hist=(counts[levels], levels)))
    return level if paper <= level else min(level, paper - FAINTEST_INK)


def otsu(grey: Grey) -> Mask:
    return grey <= otsu_level(grey)


def sauvola(grey: Grey) -> Mask:
    return np.asarray(grey < threshold_sauvola(grey, WINDOW, k=0.2))


BINARISERS: dict[str, Callable[[Grey], Mask]] = {"otsu": otsu, "sauvola": sauvola}
