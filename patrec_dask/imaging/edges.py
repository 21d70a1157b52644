"""The classic 3 by 3 edge operators, each a stack of masks."""

import cv2
import numpy as np
from numpy.typing import NDArray

from patrec_dask.page import Floats

_CLOCKWISE = (0, 0, 0, 1, 2, 2, 2, 1), (0, 1, 2, 2, 2, 1, 0, 0)  # from the top left corner


def _compass(*ring: float) -> Floats:
    """A mask that faces north, and its seven turns clockwise."""
    masks = np.zeros((8, 3, 3))
    for turn, mask in enumerate(masks):
        mask[_CLOCKWISE] = np.roll(ring, turn)
    return masks


KIRSCH = _compass(5, 5, 5, -3, -3, -3, -3, -3)
ROBINSON = _compass(1, 2, 1, 0, -1, -2, -1, 0)
SOBEL = ROBINSON[[2, 4]]  # rightwards, downwards
_R = 2**0.5
FREI_CHEN = np.array(  # the four of their nine masks that span edges
    [
        *_compass(1, _R, 1, 0, -1, -_R, -1, 0)[[0, 6]],
        *_compass(0, -1, _R, -1, 0, 1, -_R, 1)[[0, 6]],
    ]
) / (2 * _R)
ROBERTS = np.array([[[0, 0, 0], [0, -1, 0], [0, 0, 1]], [[0, 0, 0], [0, 0, -1], [0, 1, 0]]], float)


def respond(image: NDArray[np.number], masks: Floats) -> NDArray[np.float32]:
    """(masks, rows, columns): how well each mask fits around each pixel."""
    source = image.astype(np.float32, copy=False)
    responses = np.empty((len(masks), *image.shape), np.float32)
    for mask, response in zip(masks, responses, strict=True):
        cv2.filter2D(source, -1, mask, response, borderType=cv2.BORDER_REPLICATE)
    return responses
