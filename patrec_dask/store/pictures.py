"""Glyph pictures as they are stored: four levels of ink, four pixels to a byte."""

import numpy as np

from patrec_dask.page import PICTURE, Grey

PACKED = PICTURE * PICTURE // 4
_LEVELS = ((np.arange(256)[:, None] >> (6, 4, 2, 0) & 3) * 85).astype(np.uint8)


def pack(pictures: Grey) -> Grey:
    """(n, 32, 32) to (n, 256), with the first of four pixels in a byte's highest bits."""
    levels = np.ascontiguousarray(pictures).view("<u4") >> 6 & 0x03030303
    # One multiplication lines the four pairs of bits up in the top byte.
    return np.asarray((levels * np.uint32(0x40100401) >> 24).astype(np.uint8).reshape(-1, PACKED))


def unpack(packed: Grey) -> Grey:
    return _LEVELS.view(np.uint32).take(packed).view(np.uint8).reshape(-1, PICTURE, PICTURE)
