"""Run the reader's ONNX file over a strip of lines."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from patrec_dask.errors import UsageError
from patrec_dask.page import Floats, Grey, Integers
from patrec_dask.reader import read_reader_file
from patrec_dask.reader.strips import FRAME, GAP

_OUTPUTS = ("characters", "marks", "embedding")
_PIECE = 6000  # pixels given to the network at once, so that its layers stay in the cache


@dataclass(frozen=True)
class Frames:
    """What the network says of each frame of a strip."""

    choices: Integers  # (frames, 2): the code points of the two likeliest; 0 is the CTC blank
    chances: Floats  # (frames, 2)
    cuts: Floats  # (pixels,): the log odds of a cut between two glyphs
    kinds: Floats  # (frames, len(Kind)): chances
    embedding: NDArray[np.uint8]  # (frames, EMBEDDING_SIZE)

    def replace_from(self, column: int, other: "Frames") -> None:
        for name, values in vars(other).items():
            start = column if name == "cuts" else column // FRAME
            getattr(self, name)[start : start + len(values)] = values


class Reader:
    def __init__(self, model: bytes, name: str = "The model") -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            self._facts: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
            self.alphabet = self._facts["alphabet"]
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise UsageError(
                f"{name} is not a reader; give a file that `patrec train-reader` made."
            ) from error
        self._code_points = np.array([0, *map(ord, self.alphabet), *[0] * 15])  # and spare classes
        # Log odds are divided by this, fitted so that confidences come true.
        self.caution = float(self._facts.get("caution", 1))

    def look(self, strip: Grey, starts: Integers) -> Frames:
        """`strip` and `starts` are what `join_lines` gives."""
        seams = starts - GAP // 2
        seams = seams[np.diff(seams // _PIECE, prepend=0) > 0]
        results = [self._look_at(piece) for piece in np.split(strip, seams, axis=1)]
        classes, best, marks, embedding = map(np.concatenate, zip(*results, strict=True))
        marks = (marks - float(self._facts["marks.zero"])) * float(self._facts["marks.scale"])
        return Frames(
            choices=self._code_points[classes[:, :2]],
            chances=_softmax(best * float(self._facts["characters.scale"]))[:, :2],
            cuts=marks[:, :FRAME].ravel(),
            kinds=_softmax(marks[:, FRAME:]),
            embedding=embedding,
        )

    def _look_at(self, piece: Grey) -> tuple[np.ndarray, ...]:
        outputs = self._session.run(_OUTPUTS, {"strip": piece[None, None] * np.float32(1 / 255)})
        scores, marks, embedding = (output[0, 0] for output in outputs)
        return *_best_three(scores), marks, embedding


@cache
def load_reader(path: Path | None = None) -> Reader:
    return Reader(read_reader_file(path), str(path))


def _best_three(scores: NDArray[np.uint8]) -> tuple[Integers, Floats]:
    """The other classes hold next to none of the chance. `scores` is spoilt."""
    flat, starts = scores.reshape(-1), np.arange(len(scores)) * scores.shape[1]
    classes, best = np.zeros((3, len(scores)), np.int64), np.zeros((3, len(scores)))
    for rank in range(3):
        classes[rank] = scores.argmax(axis=1)
        best[rank] = flat[places := starts + classes[rank]]
        flat[places] = 0
    return classes.T, best.T


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits.T - logits.T.max(axis=0))
    return np.asarray((odds / odds.sum(axis=0)).T)
