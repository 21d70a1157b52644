"""Find a mark on a page. The methods differ in how they propose poses; one test judges them all."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from patrec_dask.imaging.arrays import morph_mask
from patrec_dask.matching.keypoints import DETECTORS, Matcher
from patrec_dask.matching.mark import Inked, Mark, Pose
from patrec_dask.matching.sweep import SIZES, Turned, sweep, whitened_correlation, without_stripes
from patrec_dask.matching.templates import MEASURES, VIEWS, correlator
from patrec_dask.matching.verification import Verifier
from patrec_dask.page import Box, Grey
from patrec_dask.settings import Search

PROPOSALS = 160  # of the sweep, that are looked at
# Another stamp of the same make scores up to about 0.85, and plain print up to about 0.65.
CLEAN, CLUTTERED, NEAR = 0.86, 0.66, 0.7
CRUMB = 0.0012  # of a mark's area: what the print of several examples shares by chance


class Place(NamedTuple):
    score: float
    box: Box


class Finder:
    def __init__(self, mark: Mark, search: Search) -> None:
        self.mark, self.verifier, method = mark, Verifier(mark), search.method
        self.sizes = [] if method in DETECTORS else [Turned(mark, size) for size in SIZES]
        self.correlate = (
            correlator(MEASURES[method], VIEWS[search.on], search.pieces)
            if method in MEASURES
            else whitened_correlation
        )
        detector, size = (method, 150) if method in DETECTORS else ("fast", 90)
        self.matcher = None if method in MEASURES else Matcher(mark, detector, size)

    def places(self, grey: Grey, least: float) -> list[Place]:
        page, found = self.mark.page(grey), []
        for score, pose in self.verifier.hits(page, self.proposals(page), least):
            left, top, right, bottom = (
                self.mark.box(pose).round().clip(0, grey.shape[::-1] * 2).astype(int).tolist()
            )
            if right > left and bottom > top:
                found.append(Place(round(score, 3), Box(left, top, right - left, bottom - top)))
        return found

    def _can_afford(self, page: Inked, matcher: Matcher) -> bool:
        """Beside the sweep, keypoints are only a second opinion."""
        return not self.sizes or page.ink.size * matcher.zoom**2 < 4e5

    def proposals(self, page: Inked) -> list[Pose]:
        matched = (
            self.matcher.poses(page)
            if self.matcher and self._can_afford(page, self.matcher)
            else []
        )
        swept = sweep(page, self.sizes, self.correlate)[:PROPOSALS] if self.sizes else []
        return [*swept[:2], *matched[:2], *swept[2:], *matched[2:]]


def usual_threshold(mark: Mark) -> float:
    """Print that runs through the example is missing from every other impression."""
    return CLUTTERED if mark.is_cluttered else CLEAN


def flexible(first: Mark, others: Sequence[Grey]) -> Mark:
    """One template from several examples, laid over each other. What they do not share fades."""
    finder, views = Finder(first, Search()), [first.ink]
    for grey in others:
        page = first.page(
            np.pad(grey, max(grey.shape) // 4, constant_values=np.quantile(grey, 0.85))
        )
        if poses := [hit.pose for hit in finder.verifier.hits(page, finder.proposals(page), 0)[:3]]:
            pose = _best_turned(first, page, poses) if first.is_cluttered else poses[0]
            view = page.seen_as(pose, first.ink.shape)
            views.append(view / max(view.max(), 0.1))
    # Each is thickened a little, or a slip of one pixel would thin the strokes that they share.
    others_ink = [
        cv2.dilate(view, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) for view in views[1:]
    ]
    shared = np.sort(np.minimum([first.ink, *others_ink], 0.6), axis=0)[(len(views) - 1) // 3]
    _, pieces, facts, _ = cv2.connectedComponentsWithStats((shared > 0.25).view(np.uint8))
    is_kept = facts[:, cv2.CC_STAT_AREA] > CRUMB * shared.size
    is_kept[0] = False
    shared *= morph_mask(is_kept[pieces], cv2.MORPH_DILATE, 3, 3)
    return Mark(
        (shared / max(shared.max(), 1e-6)).astype(np.float32),
        first.zoom,
        first.is_cluttered and len(views) < 2,
    )


def _best_turned(mark: Mark, page: Inked, poses: list[Pose]) -> Pose:
    """Lines of print fit each other better than the marks do, so they are taken out first."""
    ours, theirs = without_stripes(mark.ink), without_stripes(page.ink)
    turned = (
        p._replace(radians=p.radians + turn) for p in poses for turn in np.radians(range(360))
    )
    seen_as = Inked(theirs, theirs).seen_as
    return max(turned, key=lambda pose: float(np.vdot(ours, seen_as(pose, ours.shape))))
