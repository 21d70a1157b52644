"""How wrong the network is about a batch: its text, its cuts and the kind of its ink."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from patrec_dask.page import Integers
from patrec_dask.reader.strips import FRAME
from patrec_dask.reader.training.alphabet import conflate
from patrec_dask.reader.training.batches import UNKNOWN, Batch, Texts
from patrec_dask.reader.training.network import Outputs

WEIGHTS = {"real": 0.45, "rendered": 0.55, "centres": 0.06, "cuts": 0.5, "kinds": 0.05}


def losses(outputs: Outputs, batch: Batch, alphabet: str) -> dict[str, Tensor]:
    """Each part of the loss, by its name in WEIGHTS."""
    chances = outputs.characters.permute(0, 2, 3, 1).flatten(0, 2).float().softmax(1)
    marks = outputs.marks.permute(0, 2, 3, 1).flatten(0, 2).float()
    cuts, kinds = _beside(marks, batch.cuts).flatten(), _beside(marks, batch.kinds).flatten()
    parts = {
        "kinds": functional.cross_entropy(marks[:, FRAME:], kinds, ignore_index=UNKNOWN),
        "cuts": _cutting_loss(marks[:, :FRAME].flatten(), cuts),
    }
    if len(batch.centres):
        parts["centres"] = _centring_loss(chances, batch.centres)
    if batch.real:
        parts["real"] = _text_loss(_conflated(chances, alphabet), batch.real)
    if batch.rendered:
        parts["rendered"] = _text_loss(chances, batch.rendered)
    return parts


def _beside(other: Tensor, values: Tensor | Integers) -> Tensor:
    """`values` on the device of `other`, without waiting for that device."""
    return torch.as_tensor(values).to(other.device, non_blocking=True)


def _cutting_loss(logits: Tensor, cuts: Tensor) -> Tensor:
    known = (cuts != UNKNOWN).float()
    total = functional.binary_cross_entropy_with_logits(
        logits, cuts * known, known, reduction="sum"
    )
    return total / known.sum().clamp(min=1)


def _centring_loss(chances: Tensor, centres: Integers) -> Tensor:
    """CTC lets a character be given anywhere near its ink. Cutting needs it in the middle."""
    frames, wanted = centres.T
    either_side = np.stack([frames, frames + 1]) * chances.shape[1] + wanted
    missed = 1 - chances.take(_beside(chances, either_side))
    return -torch.log(1.002 - missed[0] * missed[1]).mean()


def _conflated(chances: Tensor, alphabet: str) -> Tensor:
    merged = np.array([0, *(1 + alphabet.index(c) for c in conflate(alphabet))])
    return torch.zeros_like(chances).index_add(1, _beside(chances, merged), chances)


def _text_loss(chances: Tensor, texts: Texts) -> Tensor:
    """CTC loss a character, worked out over the few classes that each line holds."""
    steps = torch.arange(int(texts.frames.max()), device=chances.device)
    places = (_beside(chances, texts.starts) + steps[:, None]).clamp(max=len(chances) - 1)
    classes = _beside(chances, texts.classes)
    own = chances.take(places[:, :, None] * chances.shape[1] + classes.clamp(min=0))
    own = own * (classes != UNKNOWN)
    with_the_rest = torch.cat([own, 1 - own.sum(2, keepdim=True)], 2).clamp(min=1e-12)
    each = functional.ctc_loss(
        with_the_rest.log().log_softmax(2),
        _beside(chances, texts.targets),
        torch.from_numpy(texts.frames),
        torch.from_numpy(texts.lengths),
        reduction="none",
        zero_infinity=True,
    )
    # Illegible and wrongly transcribed lines would otherwise give most of the gradient.
    patience = 3 + 0.15 * _beside(chances, texts.lengths)
    return (patience * torch.log1p(each / patience)).sum() / max(1, len(texts.targets))
