import importlib.util

import numpy as np
import pytest

from patrec_dask.reader.strips import FRAME, HEIGHT, Kind
from tests.conftest import require


@pytest.mark.parametrize("is_real", [False, True])
def test_the_loss_over_a_lines_own_classes_is_the_loss_over_all(is_real):
    require(importlib.util.find_spec("torch"), "the train extra is not installed")
    import torch

    from patrec_dask.reader.training.batches import ROW_WIDTH, pack
    from patrec_dask.reader.training.examples import Example
    from patrec_dask.reader.training.loss import losses
    from patrec_dask.reader.training.network import Outputs

    alphabet, lines = " abcdef", {"a cab": 90, "fee": 60}
    classes = {c: number for number, c in enumerate(alphabet, 1)}
    row = [
        Example(np.zeros((HEIGHT, width), np.uint8), Kind.LATIN, text, is_real=is_real)
        for text, width in lines.items()
    ]
    batch = pack([row], classes)
    torch.manual_seed(0)
    scores = torch.randn(1, 1 + len(alphabet), 1, ROW_WIDTH // FRAME)
    marks = torch.zeros(1, FRAME + len(Kind), 1, ROW_WIDTH // FRAME)
    parts = losses(Outputs(scores, marks, marks, marks), batch, alphabet)

    texts, expected = batch.real or batch.rendered, 0
    for text, start, frames in zip(lines, texts.starts, texts.frames, strict=True):
        own = scores[0, :, 0, start : start + frames].T.log_softmax(1)
        wanted = torch.tensor([classes[c] for c in text])
        plain = torch.nn.functional.ctc_loss(own, wanted, [frames], [len(text)], reduction="sum")
        patience = 3 + 0.15 * len(text)
        expected += patience * np.log1p(plain.item() / patience) / len("".join(lines))
    assert parts["real" if is_real else "rendered"].item() == pytest.approx(expected, rel=1e-4)
    assert parts["cuts"] == 0  # none is known
