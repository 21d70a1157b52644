"""A convolutional network over a glyph's pixels. PyTorch trains it, and ONNX Runtime runs it."""

import math
from functools import lru_cache
from typing import Any, Self

import numpy as np

from patrec_dask.errors import UsageError
from patrec_dask.learn.classifiers.base import Streamer
from patrec_dask.learn.clustering.kmeans import Points


class Network(Streamer):
    """Each row is a square picture, ink 1 on 0; a row of another length is padded to one.

    Training is planned to see `views` pictures. Each `partial_fit` is one of `calls` even shares.
    """

    def __init__(self, views: int | None = None, calls: int = 1, random_state: int = 0) -> None:
        self.views, self.calls, self.random_state = views, calls, random_state

    def fit(self, rows: Any, y: Any) -> Self:
        super().fit(rows, y)
        for _ in range(self.calls - 1):
            self.partial_fit(rows, y)
        return self

    def partial_fit(self, rows: Any, y: Any, classes: Any = None) -> Self:
        try:
            from patrec_dask.learn.classifiers.cnn_training import train_further
        except ImportError as error:
            raise UsageError(
                "The cnn needs PyTorch; install patrec with its `train` extra."
            ) from error

        first = not hasattr(self, "classes_")
        rows, kinds = self._examples(rows, y, classes, first)
        if first:
            self.calls_done_ = 0
            self.state_: dict[str, np.ndarray] = {}
        views = self.views or int(np.clip(60 * len(rows), 30_000, 900_000))
        shares = (self.calls_done_ + np.arange(2)) / self.calls
        self.state_, self.onnx_ = train_further(
            self.state_, _squares(rows), kinds, len(self.classes_), views, shares, self.random_state
        )
        self.calls_done_ += 1
        return self

    def _log_odds(self, rows: Points) -> np.ndarray:
        return np.asarray(_session(self.onnx_).run(None, {"pictures": _squares(rows)})[0])


def _squares(rows: Points) -> Points:
    side = max(8, math.ceil(math.sqrt(rows.shape[1])))
    spare = side**2 - rows.shape[1]
    return (np.pad(rows, ((0, 0), (0, spare))) if spare else rows).reshape(-1, 1, side, side)


@lru_cache(maxsize=2)
def _session(model: bytes) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
