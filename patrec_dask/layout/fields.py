"""The boxes and rules of a form, on a page that has been turned level."""

from typing import NamedTuple

import cv2
import numpy as np

from patrec_dask.imaging.arrays import components, morph_mask
from patrec_dask.layout.boxes import Boxes
from patrec_dask.page import Mask

WHOLE_SIDE = 0.9  # the share of a box's side that must be drawn


class Fields(NamedTuple):
    walls: Mask  # the ink of them all
    thickness: int  # of a usual wall, with its blurred edges
    boxes: Boxes  # their insides
    rules: Boxes  # that are no box's side


def find_fields(ink: Mask) -> Fields:
    shortest = max(15, max(ink.shape) // 130)  # two millimetres of an A4 page
    level, upright = _lines(ink, 1, shortest), _lines(ink, shortest, 1)
    walls, boxes = np.zeros_like(ink), []
    drawn = level | upright
    for x, y, width, height, _ in _holes(drawn, shortest):
        if thickness := _wall_thickness(ink, x, y, width, height):
            corners = (
                (x - thickness - 1, y - thickness - 1),
                (x + width + thickness, y + height + thickness),
            )
            for inset in range(thickness + 2):
                near, far = np.add(corners[0], inset), np.subtract(corners[1], inset)
                cv2.rectangle(walls.view(np.uint8), near.tolist(), far.tolist(), 1)
            boxes.append((x, y, x + width, y + height, thickness))
    found = Boxes.from_rows([box[:4] for box in boxes])
    is_frame = found.height > max(ink.shape) / 6
    is_frame |= [found.lie_within(found[np.array([n])]).any() for n in range(len(found))] or False

    rules, rule_ink = _rules(ink & ~walls, level & ~walls, shortest)
    thickness = int(
        np.median([box[4] for box in boxes] or [*rules.height.clip(max=shortest / 4), 1])
    )
    walls |= morph_mask(rule_ink, cv2.MORPH_DILATE, 3, 3)
    walls |= _teeth(ink & ~walls, rules, thickness)
    return Fields(walls, thickness + 2, found[~is_frame], rules)


def _lines(ink: Mask, height: int, width: int) -> Mask:
    """Straight runs, with the small breaks that a scan leaves closed."""
    runs = morph_mask(ink, cv2.MORPH_OPEN, height, width)
    return morph_mask(runs, cv2.MORPH_CLOSE, -(-height // 2), -(-width // 2))


def _holes(drawn: Mask, shortest: int) -> list[list[int]]:
    x, y, width, height, area = (stats := components(~drawn)[1]).T
    is_inside = (x > 0) & (y > 0) & (x + width < drawn.shape[1]) & (y + height < drawn.shape[0])
    is_roomy = (np.minimum(width, height) >= shortest) & (area > 0.4 * width * height)
    return [*stats[is_inside & is_roomy].tolist()]


def _wall_thickness(ink: Mask, x: int, y: int, width: int, height: int) -> int:
    """0 unless four thin, straight sides stand around the hole, as they do not around an O."""
    reach, rows, columns = 3 + min(width, height) // 6, slice(y, y + height), slice(x, x + width)
    sides = (
        ink[max(y - reach, 0) : y, columns],
        ink[y + height : y + height + reach, columns],
        ink[rows, max(x - reach, 0) : x].T,
        ink[rows, x + width : x + width + reach].T,
    )
    if any((side[1:] | side[:-1]).mean(axis=1).max(initial=0) < WHOLE_SIDE for side in sides):
        return 0
    thickness = int(np.median([(side.mean(axis=1) > 0.3).sum() for side in sides]) + 0.5)
    return thickness if thickness < reach else 0


def _rules(ink: Mask, level: Mask, shortest: int) -> tuple[Boxes, Mask]:
    """Long level lines, solid or dotted."""
    labels, stats = components(ink)
    dashes = np.append(False, stats[:, 3] <= shortest / 2.4)[labels]
    dotted = morph_mask(
        morph_mask(dashes, cv2.MORPH_CLOSE, 1, shortest), cv2.MORPH_OPEN, 1, 2 * shortest
    )
    dotted |= dashes & morph_mask(dotted, cv2.MORPH_DILATE, 1, 8 * shortest)
    dotted = morph_mask(dotted, cv2.MORPH_CLOSE, 1, 8 * shortest)  # writing hides some of the dots
    long = morph_mask((level & ink) | dotted, cv2.MORPH_OPEN, 1, 4 * shortest)
    labels, stats = components(long)
    is_thin = stats[:, 4] < stats[:, 2] * shortest / 2.2
    return Boxes.from_stats(stats[is_thin]), np.append(False, is_thin)[labels]


def _teeth(ink: Mask, rules: Boxes, thickness: int) -> Mask:
    """The ticks of a comb: three or more hairlines of one height, which stand on a rule."""
    teeth = np.zeros_like(ink)
    for left, top, right, _ in rules.rows().astype(int).tolist():
        left, right = max(left - 2, 0), right + 2
        above = ink[max(top - 200, 0) : max(top - 1, 1), left:right][::-1]
        heights = np.logical_and.accumulate(above).sum(axis=0)
        starts, stops = (
            np.flatnonzero(np.diff(heights > 3, prepend=False, append=False)).reshape(-1, 2).T
        )
        tallest = np.array([heights[a:b].max() for a, b in zip(starts, stops, strict=True)])
        is_tick = stops - starts <= thickness + 1
        if (
            is_tick.sum() >= 3
            and (np.abs(tallest - (usual := np.median(tallest[is_tick])))[is_tick] <= 2).mean()
            > 0.7
        ):
            for start, stop in zip(starts[is_tick], stops[is_tick], strict=True):
                teeth[
                    max(top - int(usual) - 3, 0) : top, max(left + start - 1, 0) : left + stop + 1
                ] = True
    return teeth
