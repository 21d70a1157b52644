"""Find the parts of a page that are pictures."""

from dataclasses import dataclass

import cv2
import numpy as np

from patrec_dask.imaging.arrays import components, morph_mask
from patrec_dask.imaging.furniture import is_border
from patrec_dask.layout.boxes import Boxes
from patrec_dask.layout.marks import CELL, Marks
from patrec_dask.page import Mask

SMALLEST_PICTURE = 7  # letter sizes, both ways


@dataclass(frozen=True)
class Pictures:
    boxes: Boxes
    outline: Mask  # every `step`th pixel: text may wrap round a picture, inside its box
    step: int

    def cover(self, boxes: Boxes) -> Mask:
        rows, columns = ((place // self.step).astype(np.intp) for place in (boxes.y, boxes.x))
        return np.asarray(self.outline[rows, columns])


def find_pictures(marks: Marks, size: float) -> Pictures:
    boxes, step = marks.boxes, max(1, int(size / 2))
    is_large = np.minimum(boxes.width, boxes.height) > SMALLEST_PICTURE * size
    # A frame or the grid of a table is as large, but has far less ink.
    is_large &= marks.areas > 0.12 * boxes.width * boxes.height
    is_large &= ~is_border(marks.stats, marks.ink.shape, size)
    if not is_large.any() and not marks.half_tones.any():
        return Pictures(boxes[is_large], np.zeros((1, 1), bool), max(marks.ink.shape))
    rows, columns = (np.arange(0, side, step) // CELL for side in marks.ink.shape)
    outline = (
        np.append(False, is_large)[marks.labels[::step, ::step]]
        | marks.half_tones[np.ix_(rows, columns)]
    )
    outline = morph_mask(outline, cv2.MORPH_CLOSE, 9, 9)
    outline = morph_mask(outline, cv2.MORPH_OPEN, 7, 7)
    found = Boxes.from_stats(components(outline)[1] * step)
    return Pictures(
        found[np.minimum(found.width, found.height) > SMALLEST_PICTURE * size], outline, step
    )
