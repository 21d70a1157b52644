"""How far a page's lines are turned, in degrees anticlockwise."""

from collections.abc import Callable

import cv2
import numpy as np

from patrec_dask.imaging.arrays import components, halve, morph_mask
from patrec_dask.imaging.binarisation import otsu
from patrec_dask.imaging.tone import estimate_paper, flatten
from patrec_dask.page import Floats, Grey, Mask

LARGEST_SKEW = 20


def estimate_skew(grey: Grey, method: str = "projection") -> float:
    """The angle of a page's lines of text, in degrees anticlockwise, up to 20 either way."""
    while grey.size > 5_000_000:
        grey = halve(grey)
    ink = otsu(flatten(grey, estimate_paper(grey)))
    labels, stats = components(ink)
    is_letter = (stats[:, 3] > 3) & (stats[:, 2:4].max(axis=1) < max(grey.shape) / 10)
    if is_letter.sum() < 3:
        return 0.0
    return SKEW_ESTIMATES[method](np.append(False, is_letter)[labels])


def sharpest_projection(x: Floats, y: Floats, pitch: float, precision: float) -> float:
    """The angle at which points fall into the fewest rows, `pitch` pixels apart."""
    x, y = x - x.mean(), y - y.mean()
    reach = np.hypot(np.ptp(x), np.ptp(y)) + pitch

    def sharpness(degrees: float, step: float) -> float:
        # Rows are as wide as the error of the step, so that a peak is never stepped over.
        width = max(pitch, 0.5 * np.ptp(x) * np.radians(step))
        radians = np.radians(degrees)
        rows = (y * np.cos(radians) + x * np.sin(radians) + reach) * (4 / width)
        profile = np.convolve(np.bincount(rows.astype(np.intp)), (1, 2, 3, 4, 3, 2, 1))
        return float(profile @ profile)

    best, step, count = 0.0, 1.0, LARGEST_SKEW
    while True:
        angles = best + step * np.array(sorted(range(-count, count + 1), key=abs))
        best = float(max(angles, key=lambda angle: sharpness(angle, step)))
        if step <= precision:
            return best
        step, count = step / 4, 4


def _lower_edges(ink: Mask) -> tuple[Floats, Floats]:
    """Up to 100,000 points where ink ends downwards. Most lie on baselines."""
    y, x = np.nonzero(ink[:-1] & ~ink[1:])
    step = 1 + len(x) // 100_000
    # Whole pixels would line up at 0 degrees by themselves.
    dither = np.random.default_rng(0).random(len(y[::step]))
    return x[::step].astype(np.float64), y[::step] + dither


def by_projection(ink: Mask) -> float:
    return sharpest_projection(*_lower_edges(ink), pitch=1.5, precision=0.005)


def by_hough(ink: Mask) -> float:
    """The angle whose column of the Hough accumulator has the sharpest peaks."""
    from skimage.transform import hough_line

    feet = ink[:-1] & ~ink[1:]
    best = 0.0
    for span, count in ((LARGEST_SKEW, 81), (0.5, 41)):
        angles = best + np.linspace(-span, span, count)
        votes = hough_line(feet, np.radians(90 - angles))[0].astype(np.float64)
        best = float(
            angles[(np.diff(votes, axis=0) ** 2 if span < 1 else votes**2).sum(0).argmax()]
        )
    return best


def by_correlation(ink: Mask) -> float:
    """The shift that best matches the row profiles of two upright slices of the page."""
    smeared = morph_mask(ink, cv2.MORPH_DILATE, 1, 5).astype(np.float32)
    slice_width = max(2, ink.shape[1] // 80)
    profiles = np.add.reduceat(smeared, np.arange(0, ink.shape[1], slice_width), axis=1)
    spectra = np.fft.rfft(profiles - profiles.mean(axis=0), 2 * len(profiles), axis=0)
    angles = np.linspace(-LARGEST_SKEW, LARGEST_SKEW, 4001)
    agreement = np.zeros(len(angles))
    shifts = np.arange(-len(profiles), len(profiles))
    for apart in range(1, profiles.shape[1] // 2, 3):  # near slices tell the line, far ones refine
        cross = (spectra[:, :-apart] * spectra[:, apart:].conj()).sum(axis=1)
        rise = np.tan(np.radians(angles)) * apart * slice_width
        agreement += np.interp(rise, shifts, np.fft.fftshift(np.fft.irfft(cross)))
    return float(angles[agreement.argmax()])


SKEW_ESTIMATES: dict[str, Callable[[Mask], float]] = {
    "projection": by_projection,
    "hough": by_hough,
    "correlation": by_correlation,
}
