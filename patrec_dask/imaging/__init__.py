"""Plain functions on arrays. A grey page is uint8, dark on light; a mask is true for ink."""

from patrec_dask.imaging.binarisation import binarise
from patrec_dask.imaging.skew import estimate_skew

__all__ = ["binarise", "estimate_skew"]
