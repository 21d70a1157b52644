"""A classifier with its preparation and its names, and how it is kept as data."""

import io
import zipfile
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.naming import Texts
from patrec_dask.page import Floats, Grey

# Beyond scikit-learn's estimators and NumPy's arrays, a file may hold these and nothing else.
_TRUSTED = [
    *(
        f"patrec_dask.learn.{name}"
        for name in (
            "classifiers.bayes.DiscreteBayes",
            "classifiers.cnn.Network",
            "classifiers.prototypes.MinimumDistance",
            "classifiers.prototypes.Mixtures",
            "classifiers.svm.SupportVectors",
            "classifiers.trees.Tree",
            "mixture.Mixture",
            "mixture.Part",
            "preparation.steps.FamilyScaler",
            "preparation.steps.Products",
            "preparation.steps.Selector",
        )
    ),
    "numpy.dtype",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
]


@dataclass(frozen=True)
class Trained:
    classes: Texts  # sorted
    steps: list[Any]  # scikit-learn's transformers, and last the classifier
    columns: list[int] | None = None  # of its input, if it does not look at all

    def predict_proba(self, rows: Points) -> Floats:
        """(rows, classes)"""
        if not len(rows):
            return np.zeros((0, len(self.classes)))
        rows = rows if self.columns is None else rows[:, self.columns]
        for step in self.steps[:-1]:
            rows = step.transform(rows)
        return np.asarray(self.steps[-1].predict_proba(rows.astype(np.float32, copy=False)))

    def predict(self, rows: Points) -> Texts:
        return np.asarray(self.classes[self.predict_proba(rows).argmax(axis=1)])

    def to_bytes(self) -> bytes:
        """In the format of skops, which unlike a pickle holds no code."""
        import skops.io

        content = vars(self) | {"classes": self.classes.tolist()}
        skops.io.dump(
            content, stream := io.BytesIO(), compression=zipfile.ZIP_DEFLATED, compresslevel=1
        )
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Trained":
        """Raises TypeError if it holds anything that is not trusted."""
        import skops.io

        content = skops.io.loads(data, trusted=_TRUSTED)
        return cls(**content | {"classes": np.array(content["classes"], str)})


@dataclass(frozen=True)
class Packed:
    """As a generation keeps it. It is opened only when used, since that imports scikit-learn."""

    data: Grey  # empty, for none

    @cached_property
    def opened(self) -> Trained | None:
        return Trained.from_bytes(self.data.tobytes()) if len(self.data) else None


NONE_CHOSEN = Packed(np.zeros(0, np.uint8))
