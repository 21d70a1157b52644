"""The layers of the glyph network, and its training on pictures that are warped at random."""

import io
import threading
import warnings

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.page import Floats, Integers

BATCH, RATE = 128, 0.004
_ONE_AT_A_TIME = threading.Lock()  # PyTorch's seed and its exporter belong to the whole process


def train_further(
    state: dict[str, np.ndarray],
    pictures: Points,
    kinds: Integers,
    classes: int,
    views: int,
    shares: Floats,
    seed: int,
) -> tuple[dict[str, np.ndarray], bytes]:
    """Go from one share of the planned views to another; give the weights, and them as ONNX."""
    with _ONE_AT_A_TIME:
        steps = np.arange(*np.ceil(shares * views / BATCH).astype(int))
        torch.manual_seed(seed + int(shares[0] * views))
        network = _network(pictures.shape[-1], classes)
        if state:
            network.load_state_dict({name: torch.tensor(value) for name, value in state.items()})
        rates = RATE * np.interp((steps + 0.5) * BATCH / views, (0, 0.1, 1), (0.1, 1, 0))
        _train(network, pictures, kinds, rates)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network.eval(),
                (torch.tensor(pictures[:1]),),
                onnx := io.BytesIO(),  # type: ignore[arg-type]
                dynamo=False,
                input_names=["pictures"],
                dynamic_axes={"pictures": {0: "glyphs"}},
            )
    return {name: value.numpy() for name, value in network.state_dict().items()}, onnx.getvalue()


def _network(side: int, classes: int) -> nn.Module:
    def layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> list[nn.Module]:
        convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
        return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]

    network = nn.Sequential(
        *layer(1, 32, 5, stride=2),
        *layer(32, 32),
        *layer(32, 64, stride=2),
        *layer(64, 64),
        *layer(64, 128, stride=2),
        *layer(128, 128),
        nn.Flatten(),
        nn.Dropout(0.2),
        nn.Linear(128 * (-(-side // 8)) ** 2, classes),
    )
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return network


def _train(network: nn.Module, pictures: Points, kinds: Integers, rates: Floats) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    rounds = 1 + len(rates) * BATCH // len(pictures)
    order = torch.cat([torch.randperm(len(pictures)) for _ in range(rounds)]).numpy()
    for step, rate in enumerate(rates):
        rows = order[step * BATCH :][:BATCH]
        seen = _warped(torch.from_numpy(pictures[rows]))
        with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
            scores = network(seen).float()
        optimiser.zero_grad()
        loss = functional.cross_entropy(scores, torch.from_numpy(kinds[rows]), label_smoothing=0.05)
        loss.backward()
        optimiser.param_groups[0]["lr"] = rate
        optimiser.step()


def _warped(pictures: Tensor) -> Tensor:
    """Each of sixteen pins is moved a little, and all of them by one affine map."""
    count = len(pictures)
    affine = torch.eye(2, 3) + torch.randn(count, 2, 3) * torch.tensor([0.08, 0.08, 0.04])
    pins = functional.affine_grid(affine, [count, 1, 4, 4], align_corners=True)
    pins = (pins + 0.06 * torch.randn_like(pins)).permute(0, 3, 1, 2)
    grid = functional.interpolate(pins, pictures.shape[2:], mode="bilinear", align_corners=True)
    return functional.grid_sample(pictures, grid.permute(0, 2, 3, 1), align_corners=True)
