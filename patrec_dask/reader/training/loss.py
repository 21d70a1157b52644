"""How wrong the network is about a batch: its text, its cuts and the kind of its ink."""

import torch
from torch import Tensor
from torch.nn import functional

from patrec_dask.reader.strips import FRAME
from patrec_dask.reader.training.alphabet import conflate
from patrec_dask.reader.training.batches import UNKNOWN, Batch, Transcribed
from patrec_dask.reader.training.network import Outputs

WEIGHTS = {"real": 0.45, "rendered": 0.55, "centres": 0.06, "cuts": 0.5, "kinds": 0.05}


def losses(outputs: Outputs, batch: Batch, alphabet: str) -> dict[str, Tensor]:
    """Each part of the loss, by its name in WEIGHTS."""
    scores = outputs.characters.permute(0, 2, 3, 1).flatten(0, 2)
    marks = outputs.marks.permute(0, 2, 3, 1).flatten(0, 2).float()
    cuts, kinds = batch.cuts.flatten().to(marks.device), batch.kinds.flatten().to(marks.device)
    parts = {"kinds": functional.cross_entropy(marks[:, FRAME:], kinds, ignore_index=UNKNOWN)}
    if (known := cuts != UNKNOWN).any():
        parts["cuts"] = functional.binary_cross_entropy_with_logits(
            marks[:, :FRAME].flatten()[known], cuts[known]
        )
    chances = scores.float().softmax(1)
    classes = {character: number for number, character in enumerate(alphabet, 1)}
    if batch.centres:
        parts["centres"] = _centring_loss(chances, batch.centres, classes)
    for name, is_real in (("real", True), ("rendered", False)):
        if lines := [line for line in batch.lines if line.is_real == is_real]:
            parts[name] = _text_loss(chances, lines, classes, is_real)
    return parts


def _centring_loss(
    chances: Tensor, centres: list[tuple[float, str]], classes: dict[str, int]
) -> Tensor:
    """CTC lets a character be given anywhere near its ink. Cutting needs it in the middle."""
    before = torch.tensor([int(place - 0.5) for place, _ in centres])
    wanted = torch.tensor([classes[character] for _, character in centres])
    missed = (1 - chances[before, wanted]) * (1 - chances[before + 1, wanted])
    return -(1.002 - missed).log().mean()


def _text_loss(
    chances: Tensor, lines: list[Transcribed], classes: dict[str, int], is_real: bool
) -> Tensor:
    """CTC loss a character, worked out over the few classes that each line holds."""
    texts = [conflate(line.text) if is_real else line.text for line in lines]
    frames = [line.frames for line in lines]
    starts = torch.tensor([line.start for line in lines])
    places = (starts + torch.arange(max(frames))[:, None]).clamp(max=len(chances) - 1)

    if is_real:
        merged = torch.tensor([0, *(classes[conflate(c)] for c in classes)])
        chances = torch.zeros_like(chances).index_add(1, merged.to(chances.device), chances)

    # Column 0 is the blank, then come the line's own classes, then all the others as one.
    own = [sorted(set(text)) for text in texts]
    columns = torch.zeros(len(lines), 1 + max(map(len, own)), dtype=torch.long)
    used = torch.zeros(columns.shape)
    for row, characters in enumerate(own):
        columns[row, : 1 + len(characters)] = torch.tensor([0, *map(classes.get, characters)])
        used[row, : 1 + len(characters)] = 1
    flat = (places[:, :, None] * chances.shape[1] + columns).to(chances.device)
    picked = chances.take(flat) * used.to(chances.device)
    picked = torch.cat([picked, 1 - picked.sum(2, keepdim=True)], 2).clamp(min=1e-12)

    targets = [1 + known.index(c) for text, known in zip(texts, own, strict=True) for c in text]
    each = functional.ctc_loss(
        picked.log().log_softmax(2),
        torch.tensor(targets, dtype=torch.long, device=chances.device),
        torch.tensor(frames),
        torch.tensor([len(text) for text in texts]),
        reduction="none",
        zero_infinity=True,
    )
    # Illegible and wrongly transcribed lines would otherwise give most of the gradient.
    patience = torch.tensor([3 + 0.15 * len(text) for text in texts], device=chances.device)
    return (patience * torch.log1p(each / patience)).sum() / max(1, len(targets))
