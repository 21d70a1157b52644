"""Ways to take noise out of a grey page."""

from collections.abc import Callable

import cv2

from patrec_dask.imaging.arrays import as_grey, morph
from patrec_dask.page import Grey

# The reader was trained on speckled lines and reads them best as they are, hence "none".
DENOISERS: dict[str, Callable[[Grey], Grey]] = {
    "none": lambda grey: grey,
    "median": lambda grey: as_grey(cv2.medianBlur(grey, 3)),
    "gaussian": lambda grey: as_grey(cv2.GaussianBlur(grey, (0, 0), 0.8)),
    "bilateral": lambda grey: as_grey(cv2.bilateralFilter(grey, 5, 40, 2)),
    # Named for what they do to the ink, which is the dark side.
    "opening": lambda grey: morph(grey, cv2.MORPH_CLOSE, 3, 3),
    "closing": lambda grey: morph(grey, cv2.MORPH_OPEN, 3, 3),
}
