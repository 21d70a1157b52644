"""The slant and weight of the writing in one line or one glyph, which is ink 255 on 0."""

from collections.abc import Callable

import cv2
import numpy as np

from patrec_dask.imaging.arrays import as_grey, components, morph_mask
from patrec_dask.page import Grey, Mask


def slant_of_upright_elements(ink: Mask) -> float:
    """The mean lean, in degrees to the right, of the edges that are within 45 of upright."""
    smooth = cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 1.2)
    across, down = (cv2.Scharr(smooth, -1, dx, 1 - dx).ravel() for dx in (1, 0))
    weights = (across**2 + down**2) * (np.abs(down) < np.abs(across))
    if not weights.any():
        return 0.0
    leans = np.degrees(np.arctan2(down * np.sign(across), np.abs(across)))
    mean = float(np.average(leans, weights=weights))
    for _ in range(4):  # bowls and diagonals lean every way, so close in on the stems
        mean = float(np.average(leans, weights=weights * np.exp(-(((leans - mean) / 15) ** 2))))
    return mean


def slant_by_bozinovic_srihari(ink: Mask) -> float:
    """Drop the level strokes; what is left leans from its lower half to its upper."""
    longest_run = round(2.5 * stroke_width(ink))
    labels, stats = components(ink & ~morph_mask(ink, cv2.MORPH_OPEN, 1, longest_run))
    leans, weights = [], []
    for label, (x, y, width, height, _) in enumerate(stats.tolist(), 1):
        if height >= max(4, ink.shape[0] // 5):
            rows, columns = np.nonzero(labels[y : y + height, x : x + width] == label)
            upper = rows < height / 2
            rise = rows[~upper].mean() - rows[upper].mean()
            leans.append(
                np.degrees(np.arctan2(columns[upper].mean() - columns[~upper].mean(), rise))
            )
            weights.append(height**2)
    return float(np.average(leans, weights=weights)) if leans else 0.0


SLANT_ESTIMATES: dict[str, Callable[[Mask], float]] = {
    "none": lambda _: 0.0,
    "upright-elements": slant_of_upright_elements,
    "bozinovic-srihari": slant_by_bozinovic_srihari,
}


def shear(ink: Grey, slant: float) -> Grey:
    """Stand writing of this slant upright, about its middle row."""
    lean = np.tan(np.radians(slant))
    matrix = np.array([[1, lean, -lean * (ink.shape[0] - 1) / 2], [0, 1, 0]])
    return as_grey(cv2.warpAffine(ink, matrix, ink.shape[::-1]))


def stroke_width(ink: Mask) -> float:
    """Twice the area over the length of the outline."""
    padded = np.pad(ink, 1)
    steps = np.count_nonzero(np.diff(padded, axis=0)) + np.count_nonzero(np.diff(padded, axis=1))
    return float(2 * np.count_nonzero(ink) / max(0.9 * steps, 1))


def thin(ink: Grey) -> Grey:
    """Strokes one pixel wide."""
    from skimage.morphology import skeletonize

    return as_grey(skeletonize(ink > 127) * 255)


def even_strokes(ink: Grey, width: int = 3) -> Grey:
    """Every stroke redrawn with one pen."""
    return as_grey(
        cv2.dilate(thin(ink), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)))
    )


STROKE_NORMALISERS: dict[str, Callable[[Grey], Grey]] = {
    "none": lambda ink: ink,
    "thin": thin,
    "even": even_strokes,
}
