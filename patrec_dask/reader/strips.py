"""What the network takes and gives: lines 32 pixels high, laid end to end in one strip."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

HEIGHT = 32
FRAME = 4  # pixels of a line for each output of the network
EMBEDDING_SIZE = 48
GAP = 24  # blank pixels between two lines of a strip


class Kind(IntEnum):
    """What the network takes a stretch of ink to be."""

    LATIN = 0  # or any script that the reader was tuned on
    UPSIDE_DOWN = 1
    OTHER_SCRIPT = 2
    NOT_TEXT = 3


def join_lines(lines: Sequence[NDArray[np.uint8]]) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """One strip of all the lines, and the column where each starts, on a frame's edge."""
    widths = np.array([-(-line.shape[1] // FRAME) * FRAME + GAP for line in lines])
    starts = np.cumsum(widths) - widths + GAP // 2
    strip = np.zeros((HEIGHT, widths.sum()), np.uint8)
    for line, start in zip(lines, starts, strict=True):
        strip[:, start : start + line.shape[1]] = line
    return strip, starts
