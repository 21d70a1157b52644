"""From stored features to the few dimensions in which glyphs are compared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.page import Floats, Grey, Mask

# The reader's embedding is the best guide to letters that it knows, and misleads on others.
EMBEDDING_WEIGHTS = 1.0, 0.1  # in a known script, in an unknown one
OTHER_WEIGHTS = 0.6, 1.0
_TILE = 1024  # rows that fit in the cache
SCRIPTS_APART = 6  # far enough that no cluster mixes known and unknown scripts


@dataclass(frozen=True)
class Moments:
    """Sums that add up across workers: over the glyphs of a known script, and over the rest."""

    products: Floats  # (2, features + 1, features + 1); the last column is of ones

    @classmethod
    def of(cls, features: Grey, is_unknown_script: Mask) -> "Moments":
        rows = np.column_stack([features, np.ones(len(features))])
        return cls(
            np.array([own.T @ own for own in (rows[~is_unknown_script], rows[is_unknown_script])])
        )


@dataclass(frozen=True)
class Projection:
    mean: Points
    scales: Points  # (2, features): for a known script, and for an unknown one
    axes: Points  # (features, components)

    @classmethod
    def fitted(
        cls, parts: Sequence[Moments], families: Mapping[str, int], components: int
    ) -> "Projection":
        """Principal components, from sums alone: importing dask-ml for them takes far longer."""
        products = np.sum([part.products for part in parts], axis=0)
        sums, width = products[:, -1].sum(axis=0), products.shape[-1] - 1
        mean, count = sums[:-1] / max(sums[-1], 1), max(sums[-1], 1)
        centring = np.column_stack([np.eye(width), -mean])
        scatters = centring @ products @ centring.T
        scales = family_scales(scatters.sum(axis=0).diagonal() / count, families)
        axes = np.eye(width)
        if count > 2 * width:  # else there are too few glyphs to find axes in, or to need them
            scaled = (scatters * scales[:, None] * scales[:, :, None]).sum(axis=0)
            axes = np.linalg.eigh(scaled).eigenvectors[:, ::-1][:, :components]
        return cls(mean.astype(np.float32), scales, np.ascontiguousarray(axes, np.float32))

    def __call__(self, features: Grey, is_unknown_script: Mask) -> Points:
        points = np.empty((len(features), self.axes.shape[1] + 1), np.float32)
        for is_unknown, scales in enumerate(self.scales):
            matrix = scales[:, None] * self.axes
            rows, middle = np.flatnonzero(is_unknown_script == is_unknown), self.mean @ matrix
            for some in np.split(rows, range(_TILE, len(rows), _TILE)):
                points[some, :-1] = features[some].astype(np.float32) @ matrix - middle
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
