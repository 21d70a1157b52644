"""Survey a page's ink: its bands of text, its gutters and its pictures."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from patrec_dask.imaging import furniture
from patrec_dask.imaging.arrays import morph_mask
from patrec_dask.layout.bands import Band, find_bands
from patrec_dask.layout.boxes import Boxes
from patrec_dask.layout.fragments import LINE_FINDERS, Fragments
from patrec_dask.layout.gutters import Gutter, find_gutters
from patrec_dask.layout.marks import Chains, Marks
from patrec_dask.layout.pictures import find_pictures
from patrec_dask.page import Mask


@dataclass(frozen=True)
class Survey:
    size: float
    bands: list[Band] = field(default_factory=list)
    gutters: list[Gutter] = field(default_factory=list)
    pictures: Boxes = field(default_factory=lambda: Boxes.from_rows([]))


def survey(marks: Marks, line_finder: str = "chains", remove_furniture: bool = True) -> Survey:
    size = marks.letter_size
    if not size:
        return Survey(size)
    pictures = find_pictures(marks, size)
    fences = level_rules = np.zeros_like(marks.ink)
    if remove_furniture and (np.maximum(marks.boxes.width, marks.boxes.height) > 7 * size).any():
        marks, fences, level_rules = _without_rules(marks, size)
    is_furniture = furniture.is_border(marks.stats, marks.ink.shape, size)
    is_furniture |= furniture.is_punch_hole(marks.stats, size)
    is_furniture &= remove_furniture

    is_letter = marks.could_be_letter & ~is_furniture & (marks.boxes.height >= 0.45 * size)
    if not is_letter.any():
        return Survey(size, pictures=pictures.boxes)
    chains = Chains.of(marks.boxes[is_letter])
    groups = LINE_FINDERS[line_finder](chains, size, fences)
    # In a picture, only a run of several letters is worth trying to read.
    is_kept = ~pictures.cover(chains.letters) | (np.bincount(groups)[groups] >= 4)
    if not is_kept.any():
        return Survey(size, pictures=pictures.boxes)
    fragments = Fragments(
        chains.letters[is_kept], np.unique(groups[is_kept], return_inverse=True)[1]
    )

    gutters = find_gutters(fragments, size, level_rules)
    bands = find_bands(fragments, marks.boxes[~is_furniture], gutters, size, marks.ink.shape)
    return Survey(size, bands, gutters, pictures.boxes)


def _without_rules(marks: Marks, size: float) -> tuple[Marks, Mask, Mask]:
    """The marks without the rules; a fence along each upright rule; and the level rules."""
    upright = furniture.find_rules(marks.ink, marks.stats, size, upright=True)
    level = furniture.find_rules(marks.ink, marks.stats, size, upright=False)
    fences = morph_mask(upright, cv2.MORPH_DILATE, round(2 * size), round(0.5 * size))
    rules = upright | level
    # A rule across the page is often broken where it meets those between the columns.
    unbroken = morph_mask(
        morph_mask(level, cv2.MORPH_DILATE, 5, 1), cv2.MORPH_CLOSE, 1, round(6 * size)
    )
    return Marks(marks.ink & ~rules) if rules.any() else marks, fences, unbroken
