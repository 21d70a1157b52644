"""Propose poses from points or regions that look alike, where their geometry agrees."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from patrec_dask.errors import UsageError
from patrec_dask.imaging.arrays import resize
from patrec_dask.matching.mark import Inked, Mark, Pose
from patrec_dask.page import Grey

MOST_POINTS = 5000
MOST_POSES = 6
SCALES = 0.25, 4  # that are believed
_BORDER = 24  # pixels of paper around the mark, which the descriptors need


class Points(NamedTuple):
    places: np.ndarray  # x + iy
    frames: np.ndarray  # the size, times the turn as a unit complex number
    descriptors: np.ndarray


def _points(
    found: Sequence[cv2.KeyPoint], descriptors: np.ndarray | None, zoom: float = 1
) -> Points:
    x, y, size, degrees = np.array([(*p.pt, p.size, p.angle) for p in found]).reshape(-1, 4).T
    described = np.zeros((0, 32), np.uint8) if descriptors is None else descriptors
    return Points(
        (x + 1j * y + 0.5 + 0.5j) / zoom, size * np.exp(1j * np.radians(degrees)) / zoom, described
    )


def _orb(levels: int) -> cv2.ORB:
    return cv2.ORB.create(MOST_POINTS, 1.25, levels, 16, scoreType=cv2.ORB_FAST_SCORE, patchSize=23)


def fast(grey: Grey) -> Points:
    """FAST corners at six sizes, with ORB's binary descriptors."""
    return _points(*_orb(6).detectAndCompute(grey, None))


def harris(grey: Grey) -> Points:
    """Harris's corners likewise, each turned the way that the ink around it thickens."""
    levels = []
    for zoom in (1.25 ** -np.arange(6)).tolist():
        small = resize(grey, (round(grey.shape[0] * zoom), round(grey.shape[1] * zoom)))
        corners = cv2.goodFeaturesToTrack(small, MOST_POINTS // 3, 0.003, 3, useHarrisDetector=True)
        down, across = np.gradient(cv2.GaussianBlur(small.astype(np.float32), (0, 0), 4))
        found = [
            cv2.KeyPoint(x, y, 23, math.degrees(math.atan2(down[y, x], across[y, x])) % 360)
            for x, y in np.reshape([] if corners is None else corners, (-1, 2)).astype(int).tolist()
        ]
        levels.append(_points(*_orb(1).compute(small, found), zoom))
    return Points(*map(np.concatenate, zip(*levels, strict=True)))


def sift(grey: Grey) -> Points:
    return _points(*cv2.SIFT.create(MOST_POINTS).detectAndCompute(grey, None))


def surf(grey: Grey) -> Points:
    try:
        from mahotas.features.surf import surf as detect
    except ImportError as error:
        raise UsageError("SURF needs mahotas; install patrec with its `surf` extra.") from error
    rows = detect(cv2.pyrUp(grey), nr_octaves=3, initial_step_size=1, max_points=MOST_POINTS)
    y, x, size, _, _, angle = rows[:, :6].T
    return Points(
        (x + 1j * y + 0.5 + 0.5j) / 2, size * np.exp(1j * angle), rows[:, 6:].astype(np.float32)
    )


def regions(grey: Grey) -> Points:
    """Connected regions, of ink or of paper, by Hu's moments. Each points along its long axis."""
    ink = (grey > 110).view(np.uint8)
    outlines, family = cv2.findContours(ink, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rows = []
    for number, outline in enumerate(outlines):
        if (m := cv2.moments(outline))["m00"] > 12:
            hu = np.abs(cv2.HuMoments(m)[:4, 0]) ** (1, 0.5, 0.5, 0.5)
            axis = 0.5 * math.atan2(2 * m["mu11"], m["mu20"] - m["mu02"])
            place = complex(m["m10"], m["m01"]) / m["m00"] + 0.5 + 0.5j
            looks = *hu, float(family[0, number, 3] >= 0)
            rows += [(place, way * m["m00"] ** 0.5 * np.exp(1j * axis), *looks) for way in (1, -1)]
    table = np.array(rows, complex).reshape(-1, 7)
    return Points(table[:, 0], table[:, 1], table[:, 2:].real.astype(np.float32))


DETECTORS: dict[str, Callable[[Grey], Points]] = {
    "harris": harris,
    "fast": fast,
    "sift": sift,
    "surf": surf,
    "regions": regions,
}


class Matcher:
    def __init__(self, mark: Mark, detector: str, size: float) -> None:
        self.detect, self.zoom = DETECTORS[detector], mark.zoom_to(size)
        small = mark.at(self.zoom)
        own = self.detect(np.pad(_as_bytes(small), _BORDER))
        middle = complex(*mark.ink.shape[::-1]) * self.zoom / 2 + complex(_BORDER, _BORDER)
        self.sought, self.reach = own._replace(places=own.places - middle), mark.radius * self.zoom
        self.choices = 6 if detector == "regions" else 1  # a region's shape alone says little

    def poses(self, page: Inked) -> list[Pose]:
        """Each match says where the whole mark would lie. Those that agree are fitted by RANSAC."""
        seen, sought = self.detect(np.pad(_as_bytes(page.at(self.zoom)), _BORDER)), self.sought
        if min(len(seen.places), len(sought.places)) < 3:
            return []
        norm = cv2.NORM_HAMMING if sought.descriptors.dtype == np.uint8 else cv2.NORM_L2
        kind = cv2.CV_32S if norm == cv2.NORM_HAMMING else cv2.CV_32F
        apart, nearest = cv2.batchDistance(
            seen.descriptors,
            sought.descriptors,
            kind,
            normType=norm,
            K=min(self.choices, len(sought.places)),
        )
        best = np.argsort(apart.ravel(), kind="stable")[: 200 + apart.size // 3]
        theirs, ours = best // apart.shape[1], np.asarray(nearest, np.intp).ravel()[best]
        turns = seen.frames[theirs] / sought.frames[ours]
        targets, sources = seen.places[theirs] - complex(_BORDER, _BORDER), sought.places[ours]
        middles = (targets - turns * sources) / (0.3 * self.reach)
        votes = np.column_stack(
            [middles.real, middles.imag, *(3 * part for part in (turns.real, turns.imag))]
        )
        tree, poses, is_spent = KDTree(votes), list[Pose](), np.zeros(len(votes), bool)
        support = tree.query_ball_point(votes, 1, return_length=True)
        for own in tree.query_ball_point(votes[np.argsort(-support, kind="stable")[:150]], 1):
            if len(own) >= 3 and len(poses) < MOST_POSES and not is_spent[own].any():
                is_spent[own] = True
                poses += self._fitted(sources[own], targets[own])
        return poses

    def _fitted(self, sources: np.ndarray, targets: np.ndarray) -> list[Pose]:
        ours, theirs = (np.column_stack([own.real, own.imag]) for own in (sources, targets))
        matrix: Any = cv2.estimateAffinePartial2D(ours, theirs, maxIters=200)[0]
        if matrix is None or not SCALES[0] < (scale := math.hypot(*matrix[:, 0])) < SCALES[1]:
            return []
        x, y = matrix[:, 2] / self.zoom
        return [Pose(x, y, scale, math.atan2(matrix[1, 0], matrix[0, 0]))]


def _as_bytes(ink: np.ndarray) -> Grey:
    return np.asarray(cv2.convertScaleAbs(ink, alpha=255), np.uint8)
