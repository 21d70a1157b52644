"""The reader's network: a convolutional stem, then residual blocks along the line."""

import json
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from patrec_dask.reader.strips import FRAME, Kind

DEPTH = 6


class Outputs(NamedTuple):
    """Each is (1, channels, 1, frames)."""

    characters: Tensor  # class 0 is the CTC blank
    marks: Tensor  # a cut's logit for each pixel of the frame, then a logit for each Kind
    shape: Tensor  # what the stem saw: the ink of about one letter
    context: Tensor  # what the last block made of it and its neighbours


class Convolution(nn.Module):
    def __init__(self, conv: nn.Conv2d) -> None:
        super().__init__()
        self.conv = conv
        self.norm = nn.BatchNorm2d(conv.out_channels)

    def forward(self, x: Tensor) -> Tensor:
        normalised: Tensor = self.norm(self.conv(x))
        return normalised


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = Convolution(nn.Conv2d(width, width, (1, 9), 1, (0, 4), groups=width, bias=False))
        self.widen = Convolution(nn.Conv2d(width, 2 * width, 1, bias=False))
        self.narrow = Convolution(nn.Conv2d(2 * width, width, 1, bias=False))
        nn.init.zeros_(self.narrow.norm.weight)  # a new block changes nothing until it learns to

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.narrow(self.widen(self.mix(x)).relu())
        return x + change


class Network(nn.Module):
    """Takes a (1, 1, 32, width) strip, ink 1 on 0."""

    def __init__(self, alphabet: str, width: int = 128, depth: int = DEPTH) -> None:
        super().__init__()
        self.alphabet = alphabet
        self.stem0 = Convolution(nn.Conv2d(1, 16, 5, 2, 2, bias=False))
        self.stem1 = Convolution(nn.Conv2d(16, width // 4, 3, 2, 1, bias=False))
        self.stem2 = Convolution(nn.Conv2d(width // 4, width // 2, 3, (2, 1), 1, bias=False))
        self.stem3 = Convolution(nn.Conv2d(width // 2, width, (4, 1), bias=False))
        self.blocks = [Block(width) for _ in range(depth)]
        for number, block in enumerate(self.blocks):
            self.add_module(f"block{number}", block)
        self.head = nn.Conv2d(width, len(alphabet) + 1, 1)
        # The marks have a hidden layer of their own, so that they do not compete with reading.
        self.sense = Convolution(nn.Conv2d(2 * width, width // 2, 1, bias=False))
        self.mark = nn.Conv2d(width // 2, FRAME + len(Kind), (1, 3), padding=(0, 1))

    def forward(self, strip: Tensor) -> Outputs:
        shape = strip
        for stem in (self.stem0, self.stem1, self.stem2, self.stem3):
            shape = stem(shape).relu()
        context = shape
        for block in self.blocks:
            context = block(context)
        marks = self.mark(self.sense(torch.cat([shape, context], 1)).relu())
        return Outputs(self.head(context), marks, shape, context)


def save_weights(network: Network, path: Path) -> None:
    """Write plain arrays, which can be loaded without running anyone's code."""
    arrays = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
    np.savez_compressed(path, alphabet=np.array(network.alphabet), **arrays)


def load_weights(path: Path, alphabet: str | None = None) -> Network:
    """Load a network, grown to DEPTH blocks, and to `alphabet` if one is given.

    The weights' own alphabet is in the file, or else in `alphabet.json` beside it.
    """
    arrays = dict(np.load(path))
    if "alphabet" in arrays:
        known = str(arrays.pop("alphabet"))
    else:
        known = "".join(json.loads(path.with_name("alphabet.json").read_text("utf-8")))
    depth = sum(name.endswith("mix.conv.weight") for name in arrays)
    network = Network(alphabet or known, arrays["head.weight"].shape[1], max(depth, DEPTH))
    rows, is_new = _inherit_classes(known, network.alphabet)
    arrays["head.weight"] = arrays["head.weight"][rows]
    arrays["head.bias"] = arrays["head.bias"][rows] - 3 * is_new.astype(np.float32)
    network.load_state_dict({k: torch.from_numpy(v) for k, v in arrays.items()}, strict=False)
    return network


def _inherit_classes(known: str, wanted: str) -> tuple[list[int], np.ndarray]:
    """A new letter starts as a less likely copy of its base letter, or else of `?`."""
    rows = [0]
    for character in wanted:
        base = unicodedata.normalize("NFKD", character)[0]
        rows.append(
            1 + next(known.index(c) for c in (character, base, "?", known[0]) if c in known)
        )
    return rows, np.array([False, *(character not in known for character in wanted)])
