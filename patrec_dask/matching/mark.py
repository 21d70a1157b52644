"""What is sought, and the page on which it is sought: both as ink, at one working scale."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from patrec_dask.imaging import tone
from patrec_dask.imaging.arrays import halve, morph, percentile, resize
from patrec_dask.page import Floats, Grey

Ink = NDArray[np.float32]  # 1 on 0

WORKING_SIZE = 170  # pixels: the root of the mark's area, at most
SATURATED = 0.3  # a stamp is paler than the print under it, so any darker ink counts as no more
CROSSINGS = 16  # between ink and paper along an example's edge, past which writing runs through it
BLACK = 215  # of 255; on a page whose print is paler, a stamp is as likely to be the darker
PRINT = 0.85  # of the darkest ink, from which ink is likely to be print


class Pose(NamedTuple):
    """Where the mark's middle lies, how many times larger it is, and its turn clockwise."""

    x: float
    y: float
    scale: float
    radians: float

    def matrix(self, shape: Sequence[int], zoom: float = 1) -> Floats:
        """From the pixels of a picture of the mark, `zoom` times its size, to those of the page."""
        cos, sin = self.scale / zoom * np.array([math.cos(self.radians), math.sin(self.radians)])
        turn, middle = np.array([[cos, -sin], [sin, cos]]), (np.array(shape[::-1]) - 1) / 2
        return np.column_stack([turn, np.array([self.x, self.y]) - 0.5 - turn @ middle])


class Inked:
    """A picture at any zoom. Places are of pixel corners, so they zoom by multiplying."""

    def __init__(self, ink: Ink, stressed: Ink) -> None:
        self.ink = ink
        self._halves = [stressed]
        self._zoomed: dict[float, Ink] = {}

    def at(self, zoom: float) -> Ink:
        """With pale ink stressed."""
        if zoom not in self._zoomed:
            level = max(0, math.floor(-math.log2(zoom) + 1e-6))
            while len(self._halves) <= level:
                self._halves.append(_zoomed(self._halves[-1], 0.5))
            self._zoomed[zoom] = _zoomed(self._halves[level], zoom * 2**level)
        return self._zoomed[zoom]

    def seen_as(self, pose: Pose, shape: Sequence[int]) -> Ink:
        """What lies under a pose, turned and scaled back to the mark's own pixels."""
        fine = max(1, round(pose.scale))
        size, flags = (shape[1] * fine, shape[0] * fine), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(self.ink, pose.matrix(size[::-1], fine), size, flags=flags)
        return _zoomed(np.asarray(view, np.float32), 1 / fine)


class Mark(Inked):
    def __init__(self, ink: Ink, zoom: float, is_cluttered: bool) -> None:
        super().__init__(ink, np.minimum(ink * np.float32(1 / SATURATED), np.float32(1)))
        self.zoom = zoom  # from the pixels of its source, and so from those of every page
        self.is_cluttered = is_cluttered  # writing as dark as itself runs through it

    @classmethod
    def of(cls, grey: Grey) -> "Mark | None":
        """None if the picture is empty."""
        ink = ink_of_cutting(grey)
        rim = np.concatenate([ink[0], ink[:, -1], ink[-1, ::-1], ink[::-1, 0]]) > 0.5
        is_cluttered = int(np.diff(rim).sum()) > CROSSINGS
        if is_cluttered and (paler := _without_print(ink)) is not None:
            ink, is_cluttered = paler, False
        x, y, width, height = cv2.boundingRect((ink > 0.4).view(np.uint8))
        if min(width, height) < 4:
            return None
        zoom = min(
            1, WORKING_SIZE / math.sqrt(width * height), 3 * WORKING_SIZE / max(width, height)
        )
        tight = np.pad(_zoomed(ink[y : y + height, x : x + width], zoom), 4)
        return cls(tight / tight.max(), zoom, is_cluttered)

    @property
    def radius(self) -> float:
        y, x = np.nonzero(self.ink > 0.4)
        return float(np.hypot(x - self.ink.shape[1] / 2, y - self.ink.shape[0] / 2).max()) + 1

    def zoom_to(self, size: float) -> float:
        """At which it is about so many pixels across, or half as many again along a long mark."""
        return min(1, size / math.sqrt(self.ink.size), 0.72 * size / self.radius)

    def page(self, grey: Grey) -> Inked:
        zoom = self.zoom
        while zoom <= 0.5 and min(grey.shape) > 1:
            grey, zoom = halve(grey), 2 * zoom
        if zoom < 1:
            grey = np.asarray(_zoomed(grey, zoom))
        grey = ~grey if tone.is_negative(grey) else grey
        # The paper is judged over a wide window, or a solid mark would be taken for a stain.
        small = tone.sample(grey, 100)
        paper = resize(tone.estimate_paper(small), tone.sample(grey, 400).shape)
        ink = ~tone.flatten(grey, paper)
        # Stamps are mostly paler than print, so that is muted.
        darkest = percentile(tone.sample(ink, 400), 0.995)
        is_print = morph((ink > max(PRINT * darkest, BLACK)).view(np.uint8), cv2.MORPH_DILATE, 3, 3)
        stressed = cv2.min(
            cv2.convertScaleAbs(ink, alpha=1 / SATURATED), 255 - is_print * np.uint8(190)
        )
        return Inked(ink * np.float32(1 / 255), stressed * np.float32(1 / 255))

    def box(self, pose: Pose) -> Floats:
        """Left, top, right and bottom of the mark's ink, in the pixels of the source."""
        outline = cv2.convexHull(cv2.findNonZero((self.ink > 0.4).view(np.uint8))).reshape(-1, 2)
        matrix = pose.matrix(self.ink.shape)
        points = (outline @ matrix[:, :2].T + matrix[:, 2]) / self.zoom
        return np.append(points.min(axis=0), points.max(axis=0) + 1)


def ink_of_cutting(grey: Grey) -> Ink:
    """Of a small picture on even paper, of either polarity. Its strongest ink becomes 1."""
    rim = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    middle = (percentile(grey, 0.01) + percentile(grey, 0.99)) / 2
    if np.median(rim) < middle and np.median(grey) < middle:
        grey = ~grey
    paper, darkest = percentile(grey, 0.85), percentile(grey, 0.004)
    if paper - darkest < 20:
        paper, darkest = int(grey.max()), min(int(grey.min()), int(grey.max()) - 80)
    levels = ((paper - np.arange(256)) / (paper - darkest) - 0.08) / 0.92
    return levels.clip(0, 1).astype(np.float32)[grey]


def _without_print(ink: Ink) -> Ink | None:
    """None if the mark is as dark as the print."""
    paler = ink * (1 - morph((ink > PRINT).view(np.uint8), cv2.MORPH_DILATE, 5, 5))
    is_left = (paler > 0.3).sum() > 0.12 * (ink > 0.3).sum()
    return np.asarray(paler / paler.max(), np.float32) if is_left else None


def _zoomed(image: np.ndarray, zoom: float) -> np.ndarray:
    """By exactly that factor, whatever the rounding of the sides."""
    if zoom == 1:
        return image
    if min(image.shape) * zoom < 1:
        image = np.pad(image, (0, math.ceil(1 / zoom)), "edge")
    method = cv2.INTER_AREA if zoom < 0.5 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=method))
