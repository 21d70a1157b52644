"""From stored features to the few dimensions in which glyphs are compared."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.page import Floats, Grey, Mask

# The reader's embedding is the best guide to letters that it knows, and misleads on others.
EMBEDDING_WEIGHTS = 1.0, 0.1  # in a known script, in an unknown one
OTHER_WEIGHTS = 0.6, 1.0
SCRIPTS_APART = 6  # far enough that no cluster mixes known and unknown scripts


@dataclass(frozen=True)
class Projection:
    mean: Points
    scales: Points  # (2, features): for a known script, and for an unknown one
    axes: Points  # (features, components)

    def __call__(self, features: Grey, is_unknown_script: Mask) -> Points:
        points = np.empty((len(features), self.axes.shape[1] + 1), np.float32)
        for is_unknown, scales in enumerate(self.scales):
            rows = is_unknown_script == is_unknown
            matrix = scales[:, None] * self.axes
            points[rows, :-1] = features[rows].astype(np.float32) @ matrix - self.mean @ matrix
        points[:, -1] = SCRIPTS_APART * is_unknown_script
        return points


def with_script(features: Grey, is_unknown_script: Mask) -> Points:
    """All the features from 0 to 1, and last whether the script is unknown."""
    return np.column_stack([features / np.float32(255), is_unknown_script])


def in_unknown_script(points: Points) -> Mask:
    return points[:, -1] > SCRIPTS_APART / 2


def family_scales(variances: Floats, families: Mapping[str, int]) -> Points:
    """Scale each family as a whole: scaling each column would blow up those that are noise."""
    scales = []
    for family, own in zip(
        families, np.split(variances, np.cumsum([*families.values()])), strict=False
    ):
        weights = np.array(EMBEDDING_WEIGHTS if family == "embedding" else OTHER_WEIGHTS)
        scales.append(np.repeat(weights[:, None] / np.sqrt(max(own.sum(), 1)), len(own), axis=1))
    return np.hstack(scales).astype(np.float32)
