"""How much ink lies where: by pixel, by zone, and by row and column."""

import numpy as np

from patrec_dask.features.family import Values, bands, family, named, pooled
from patrec_dask.page import PICTURE, Grey

ZONES = 5


@family(named("pixel", PICTURE, PICTURE))
def pixels(pictures: Grey) -> Values:
    return pictures * np.float32(1 / 255)


@family(named("zone", ZONES, ZONES))
def zones(pictures: Grey) -> Values:
    return pooled(pictures, bands(ZONES)) / np.float32(255)


@family(named(("row", "column"), PICTURE))
def projections(pictures: Grey) -> Values:
    ink, evenly = pictures.astype(np.float32), bands(1)[:, 0] / 255
    return np.hstack([ink @ evenly, evenly @ ink])
