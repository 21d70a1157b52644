"""Named glyphs, for a classifier to learn from."""

from typing import NamedTuple

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.naming import Texts
from patrec_dask.learn.projection import with_script
from patrec_dask.page import Grey, Integers, Mask


class Examples(NamedTuple):
    points: Points
    clusters: Integers
    names: Texts
    is_held_out: Mask
    features: Grey
    is_unknown_script: Mask

    @property
    def described(self) -> Points:
        """For a classifier that selects and reduces the features itself."""
        return with_script(self.features, self.is_unknown_script)
