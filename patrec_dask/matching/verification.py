"""Close in on a proposed pose, and judge whether the mark is really there."""

import math
from typing import NamedTuple

import cv2
import numba
import numpy as np

from patrec_dask.matching.mark import Ink, Inked, Mark, Pose
from patrec_dask.page import Floats

# Three ever closer looks: the mark's size and the points of it that are tried; and their steps.
PROBES = (48, 200), (64, 400), (120, 600)
TURN_ROUND = 0  # in place of a step: a ring fits at any angle, so all are tried
GLANCE, ROUGH, FINE = (
    np.array([1.4, 0.7]),
    np.array([1, TURN_ROUND, 0.6]),
    np.array([1.2, 0.6, 0.3]),
)
HIDDEN = 0.36  # the share of a mark that may be covered at no cost
LEVELS = np.array([0.1, 0.2, 0.35, 0.55], np.float32)  # of ink, from which it may count as there


class Hit(NamedTuple):
    score: float
    pose: Pose


class Verifier:
    def __init__(self, mark: Mark) -> None:
        self.mark, self.radius = mark, mark.radius
        self._glance, self._rough, self._fine = (
            self._probes(mark.zoom_to(size), count) for size, count in PROBES
        )
        is_ink = mark.ink > 0.5 * np.quantile(mark.ink[mark.ink > 0.25], 0.6)
        depth, clearance = (
            cv2.distanceTransform(m.view(np.uint8), cv2.DIST_L2, 3) for m in (is_ink, ~is_ink)
        )
        # Of a solid shape only the rim tells anything.
        self._hits, self._misses = (
            is_ink & (depth < 4) & ((depth > 1.3) | (depth >= cv2.dilate(depth, np.ones((3, 3))))),
            (clearance > 1.8) & (clearance < 5),
        )
        self._weights = _distinctness(mark.ink)

    def hits(self, page: Inked, proposed: list[Pose], threshold: float) -> list[Hit]:
        """Those that reach the threshold, best first, and none on top of another."""
        found: list[Hit] = []
        self._search(page, proposed, threshold, found)
        # A mark as dark as the print was muted with it, so it is sought in the plain ink too.
        self._search(
            Inked(page.ink, page.ink), proposed[: len(proposed) // 2 + 1], threshold, found
        )
        found.sort(reverse=True)
        return [
            hit
            for n, hit in enumerate(found)
            if not any(self._overlap(hit.pose, better.pose) for better in found[:n])
        ]

    def _search(self, page: Inked, proposed: list[Pose], least: float, found: list[Hit]) -> None:
        glanced = sorted(self._refined(page, pose, self._glance, GLANCE) for pose in proposed)[::-1]
        close = [pose for _, pose in glanced[: len(glanced) // 8]] + proposed[:4]
        rough = sorted(self._refined(page, pose, self._rough, ROUGH) for pose in close)[::-1]
        tried: list[Pose] = []
        for _, pose in rough:
            if len(tried) >= 4 + 2 * len(found):
                break
            if sum(self._overlap(pose, other) for other in tried) < 3 and not any(
                self._overlap(pose, hit.pose) for hit in found
            ):
                tried.append(pose)
                pose = self._refined(page, pose, self._fine, FINE).pose
                if (score := self.score(page, pose)) >= least:
                    found.append(Hit(score, pose))

    def score(self, page: Inked, pose: Pose) -> float:
        """How much of the mark's ink is there, beyond what the ink around it would give by chance.

        Print under the mark only adds ink, so it costs nothing; nor does one covered part.
        """
        seen = page.seen_as(pose, self.mark.ink.shape)
        spread, best = 0.2 * math.sqrt(seen.size), 0.0
        for level in LEVELS:
            is_there = seen > level
            lack = _smoothed(self._hits & ~is_there, spread) / (
                _smoothed(self._hits, spread) + 1e-6
            )
            shares = (
                None,
                self._weights[self._hits],
            )  # a quarter of its area may hold more of its letters
            is_shown = lack <= min(
                np.quantile(lack[self._hits], 1 - HIDDEN, weights=w, method="inverted_cdf")
                for w in shares
            )
            hit, chance = (
                float(
                    (own := self._weights[where & is_shown])
                    @ is_there[where & is_shown]
                    / max(own.sum(), 1e-6)
                )
                for where in (self._hits, self._misses)
            )
            best = max(best, (hit - chance) / max(1 - chance, 0.45))
        return best

    def _overlap(self, a: Pose, b: Pose) -> bool:
        reach: float = 0.4 * min(self.mark.ink.shape) * max(a.scale, b.scale)
        return math.hypot(a.x - b.x, a.y - b.y) < reach

    def _probes(self, zoom: float, count: int) -> tuple[Floats, float]:
        """Rows of x, y and a weight, which is for its strokes and against the paper beside."""
        small = np.pad(self.mark.at(zoom), 3)
        weights = cv2.GaussianBlur(small, (0, 0), 0.6) - cv2.GaussianBlur(small, (0, 0), 1.8)
        probes = []
        for sign in (1, -1):
            ladder = np.cumsum((sign * weights).clip(0), dtype=np.float64)
            y, x = np.divmod(
                np.searchsorted(
                    ladder,
                    (np.arange(count) + np.random.default_rng(0).random(count))
                    / count
                    * ladder[-1],
                ),
                small.shape[1],
            )
            middle = np.array(self.mark.ink.shape) / 2
            probes.append(
                [
                    (x - 2.5) / zoom - middle[1],
                    (y - 2.5) / zoom - middle[0],
                    np.full(count, sign / count),
                ]
            )
        return np.ascontiguousarray(np.hstack(probes), np.float32), zoom

    def _refined(self, page: Inked, pose: Pose, look: tuple[Floats, float], steps: Floats) -> Hit:
        probes, zoom = look
        level = 2.0 ** min(0, round(math.log2(zoom / pose.scale)))
        start = np.array([pose.x * level, pose.y * level, pose.scale * level, pose.radians])
        fit, (x, y, scale, radians) = _climb(page.at(level), probes, start, self.radius, steps)
        return Hit(fit, Pose(x / level, y / level, scale / level, radians))


def _distinctness(ink: Ink) -> Ink:
    """Low along frames and rings, which many stamps share, and high on lettering."""
    across, down = cv2.Sobel(ink, -1, 1, 0), cv2.Sobel(ink, -1, 0, 1)
    xx, xy, yy = (cv2.GaussianBlur(p, (0, 0), 3) for p in (across**2, across * down, down**2))
    return np.asarray(1.12 - np.hypot(xx - yy, 2 * xy) / (xx + yy + 1e-4), np.float32)


def _smoothed(mask: np.ndarray, spread: float) -> Ink:
    side = 2 * round(spread) + 1
    return np.asarray(
        cv2.blur(cv2.blur(mask.astype(np.float32), (side, side)), (side, side)), np.float32
    )


@numba.njit(cache=True, nogil=True, fastmath=True)
def _fit(page: Ink, probes: Floats, pose: Floats) -> float:
    cos, sin = np.float32(pose[2] * math.cos(pose[3])), np.float32(pose[2] * math.sin(pose[3]))
    mid_x, mid_y, total = np.float32(pose[0] - 0.5), np.float32(pose[1] - 0.5), np.float32(0)
    for n in range(probes.shape[1]):
        x, y = (
            mid_x + cos * probes[0, n] - sin * probes[1, n],
            mid_y + sin * probes[0, n] + cos * probes[1, n],
        )
        if 0 <= x < page.shape[1] - 1 and 0 <= y < page.shape[0] - 1:
            left, top = np.uint32(x), np.uint32(y)
            further, lower = x - np.float32(left), y - np.float32(top)
            upper = page[top, left] + further * (page[top, left + 1] - page[top, left])
            under = page[top + 1, left] + further * (page[top + 1, left + 1] - page[top + 1, left])
            total += probes[2, n] * (upper + lower * (under - upper))
    return float(total)


@numba.njit(cache=True, nogil=True)
def _climb(
    page: Ink, probes: Floats, pose: Floats, radius: float, steps: Floats
) -> tuple[float, Floats]:
    """Uphill in place, size and turn, by steps of so many pixels."""
    best = _fit(page, probes, pose)
    for step in steps:
        moves = np.diag(np.array([1.0, 1.0, 1 / radius, 1 / (radius * pose[2])]) * step)
        if step == TURN_ROUND:
            start, count = pose.copy(), int(2 * np.pi * radius * pose[2] / 1.5) + 1
            for turn in range(1, count):
                trial = start + np.array([0.0, 0.0, 0.0, 2 * np.pi * turn / count])
                fit = _fit(page, probes, trial)
                if fit > best:
                    best, pose = fit, trial
            continue
        for _ in range(5):
            before = best
            for move in range(8):
                trial = pose + moves[move // 2] * (1 - 2 * (move % 2))
                fit = _fit(page, probes, trial)
                if fit > best:
                    best, pose = fit, trial
            if best == before:
                break
    return best, pose
