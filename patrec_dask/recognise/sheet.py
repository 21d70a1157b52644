"""A scan made ready to read: dark on even paper, at the scale of its letters, upright and level."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from patrec_dask.imaging import tone
from patrec_dask.imaging.arrays import as_grey, halve, histogram, morph, morph_mask, resize
from patrec_dask.imaging.binarisation import BINARISERS, otsu_level
from patrec_dask.imaging.furniture import find_black_bands
from patrec_dask.imaging.noise import DENOISERS
from patrec_dask.imaging.skew import SKEW_ESTIMATES, sharpest_projection
from patrec_dask.layout.marks import Marks
from patrec_dask.page import Floats, Grey, Mask, Scan
from patrec_dask.settings import Cleaning

WORKING_SIZES = 7, 22  # pixels of letter size at which the layout is surveyed
SLIGHT_SKEW = 0.35  # degrees; lines follow that much by themselves


class Pyramid:
    """The flattened page at full size (level 0), and at each half of that, made on demand."""

    def __init__(self, grey: Grey, flattening: str) -> None:
        self.greys = [grey]
        self.paper = None if tone.is_bilevel(grey) else tone.estimate_paper(grey, flattening)
        self._flat: dict[int, Grey] = {}

    def __getitem__(self, level: int) -> Grey:
        if level not in self._flat:
            while len(self.greys) <= level:
                self.greys.append(halve(self.greys[-1]))
            grey = self.greys[max(level, 0)]
            flat = grey if self.paper is None else tone.flatten(grey, self.paper)
            self._flat[level] = (
                flat if level >= 0 else resize(flat, (2 * flat.shape[0], 2 * flat.shape[1]))
            )
        return self._flat[level]


@dataclass(frozen=True)
class Sheet:
    """The working copy of a page. Transforms take pixel corners, not centres."""

    pyramid: Pyramid
    level: int
    cleaning: Cleaning
    stretch: tuple[float, float]  # from the pyramid's base to a source with oblong pixels
    angle: float = 0  # degrees anticlockwise that the text is turned in the source

    @cached_property
    def _frame(self) -> tuple[Floats, tuple[int, int]]:
        """From the working copy to its level of the pyramid, and the size that holds it all."""
        height, width = self.pyramid[self.level].shape
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        corners = moved(np.array([(0, 0), (width, 0), (0, height), (width, height)]), turn)
        turn[:2, 2] = -corners.min(axis=0)
        return np.linalg.inv(turn), np.round(np.ptp(corners, axis=0)).astype(int).tolist()

    def to_level(self, level: int) -> Floats:
        zoom = 2.0 ** (self.level - level)
        return np.diag([zoom, zoom, 1]) @ self._frame[0]

    @cached_property
    def to_source(self) -> Floats:
        return np.diag([*self.stretch, 1]) @ self.to_level(0)

    @cached_property
    def grey(self) -> Grey:
        flat = self.pyramid[self.level]
        return warp(flat, self._frame[0], self._frame[1]) if self.angle else flat

    @cached_property
    def marks(self) -> Marks:
        return Marks(BINARISERS[self.cleaning.binarisation](self.grey))

    @cached_property
    def tones(self) -> tuple[int, int]:
        """The grey levels of full ink and of bare paper."""
        if self.pyramid.paper is None:
            return 0, 255
        counts = (each := histogram(self.grey)).cumsum()
        inked = counts[max(otsu_level(each), 0)]
        ink, paper = np.searchsorted(counts, (0.15 * inked, inked + 0.3 * (counts[-1] - inked)))
        return int(ink), int(paper)

    @cached_property
    def faint_ink(self) -> Mask | None:
        """What is too pale to be a mark, yet clearly darker than the paper."""
        if self.pyramid.paper is None:
            return None
        ink, paper = self.tones
        near_marks = morph_mask(self.marks.ink, cv2.MORPH_DILATE, 3, 3)
        return (self.grey < math.ceil(paper - 0.25 * (paper - ink))) & ~near_marks

    def turned(self, degrees: float) -> "Sheet":
        return replace(self, angle=self.angle + degrees)


def prepare(scan: Scan, cleaning: Cleaning, against_the_odds: bool = False) -> Sheet:
    """With `against_the_odds`, what looks like the paper is taken for the writing."""
    grey = (
        scan.pixels if scan.pixels.ndim == 2 else tone.GREY_CONVERSIONS[cleaning.grey](scan.pixels)
    )
    grey, stretch = _with_square_pixels(grey, scan.dpi)
    grey = tone.SHARPENERS[cleaning.sharpening](DENOISERS[cleaning.denoising](grey))
    if tone.is_negative(grey) != against_the_odds:
        grey = ~grey
    level = 0 if grey.size < 2e6 else max(1, math.ceil(math.log(grey.size / 8e6, 4)))
    sheet = Sheet(Pyramid(grey, cleaning.flattening), level, cleaning, stretch)
    if sheet.marks.run_down_the_page:
        sheet = sheet.turned(90)
    return straighten(_with_black_bands_inverted(_at_working_size(sheet)))


def straighten(sheet: Sheet) -> Sheet:
    marks, method = sheet.marks, sheet.cleaning.skew
    letters = marks.chains.letters[marks.chains.in_words]
    if len(letters) < 8:
        return sheet
    if method == "projection":  # of the letters' feet alone, which is far quicker than of all ink
        skew = sharpest_projection(letters.x, letters.bottom, marks.letter_size / 4, precision=0.1)
    else:
        skew = SKEW_ESTIMATES[method](
            np.append(False, marks.boxes.height < 4 * marks.letter_size)[marks.labels]
        )
    return sheet.turned(skew) if abs(skew) > SLIGHT_SKEW else sheet


def moved(points: np.ndarray, matrix: Floats) -> Floats:
    """Rows of x and y, through an affine matrix."""
    return np.asarray(points @ matrix[:2, :2].T + matrix[:2, 2])


def warp(image: Grey, to_image: np.ndarray, size: tuple[int, int]) -> Grey:
    """A view of `size` (width, height), whose corners a matrix takes into the image."""
    matrix = to_image[:2].copy()
    matrix[:, 2] += (matrix[:, 0] + matrix[:, 1] - 1) / 2  # OpenCV counts from pixel centres
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return as_grey(cv2.warpAffine(image, matrix, size, flags=flags, borderValue=255))


def _with_square_pixels(
    grey: Grey, dpi: tuple[float, float] | None
) -> tuple[Grey, tuple[float, float]]:
    """Faxes have half the resolution down the page. Only this ratio of the tag is trusted."""
    ratio = dpi[0] / dpi[1] if dpi else 1
    if not 1.1 < max(ratio, 1 / ratio) < 3.1:
        return grey, (1, 1)
    height, width = grey.shape
    square = resize(grey, (round(height * max(ratio, 1)), round(width / min(ratio, 1))))
    return square, (width / square.shape[1], height / square.shape[0])


def _at_working_size(sheet: Sheet) -> Sheet:
    smallest, largest = WORKING_SIZES
    while sheet.marks.letter_size > largest and sheet.grey.size > 500_000:
        sheet = replace(sheet, level=sheet.level + 1)
    while 0 < sheet.marks.letter_size < smallest and sheet.level >= 0 and sheet.grey.size < 16e6:
        if sheet.level == 0 and sheet.grey.size > 2e6:
            break
        sheet = replace(sheet, level=sheet.level - 1)
    return sheet


def _with_black_bands_inverted(sheet: Sheet) -> Sheet:
    marks = sheet.marks
    outlines = find_black_bands(marks.labels, marks.stats, marks.letter_size)
    if not outlines:
        return sheet
    grey = sheet.pyramid[0]
    inside = np.zeros_like(grey)
    for outline in outlines:
        cv2.fillPoly(inside, [moved(outline[:, 0] + 0.5, sheet.to_level(0)).astype(np.int32)], 255)
    rim = 2 ** max(sheet.level + 1, 1) + 1
    panels = morph(inside, cv2.MORPH_DILATE, rim, rim)
    inverted = np.where(morph(inside, cv2.MORPH_ERODE, rim, rim), ~grey, grey | panels)
    return replace(sheet, pyramid=Pyramid(inverted, sheet.cleaning.flattening))
