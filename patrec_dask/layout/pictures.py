"""Find the parts of a page that are pictures."""

import cv2
import numpy as np

from patrec_dask.imaging.arrays import components, morph_mask
from patrec_dask.layout.boxes import Boxes
from patrec_dask.layout.marks import Marks
from patrec_dask.page import Mask

SMALLEST_PICTURE = 7  # letter sizes, both ways


def find_pictures(marks: Marks, ignored: Mask, size: float) -> tuple[Boxes, Mask]:
    """The pictures, and which marks lie in one. Text may wrap round a picture's outline."""
    boxes = marks.boxes
    is_large = (np.minimum(boxes.width, boxes.height) > SMALLEST_PICTURE * size) & ~ignored
    # A frame or the grid of a table is as large, but has far less ink.
    is_large &= marks.areas > 0.1 * boxes.width * boxes.height
    if not is_large.any():
        return boxes[is_large], is_large
    step = max(1, int(size / 2))
    solid = np.append(False, is_large)[marks.labels[::step, ::step]]
    solid = morph_mask(solid, cv2.MORPH_CLOSE, 9, 9)
    stats = components(morph_mask(solid, cv2.MORPH_OPEN, 7, 7))[1]
    pictures = Boxes.from_stats(stats * step)
    is_inside = solid[(boxes.y // step).astype(np.intp), (boxes.x // step).astype(np.intp)]
    return pictures[
        np.minimum(pictures.width, pictures.height) > SMALLEST_PICTURE * size
    ], is_inside
