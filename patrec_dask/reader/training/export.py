"""Turn a trained network into the one int8 ONNX file that the reader runs."""

import copy
import logging
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime import quantization
from sklearn.decomposition import PCA
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from patrec_dask.reader.strips import EMBEDDING_SIZE, FRAME, HEIGHT
from patrec_dask.reader.training.network import Convolution, Network


class _Deployed(nn.Module):
    """The network with its embedding, giving a row for each frame."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = copy.deepcopy(network).eval()
        self.project = nn.Conv2d(2 * network.head.in_channels, EMBEDDING_SIZE, 1)
        # ONNX Runtime's quick kernels want inputs by fours and outputs by sixteens.
        self.network.stem0 = _with_columns_as_channels(self.network.stem0, FRAME)
        self.network.stem1 = _with_columns_as_channels(self.network.stem1, FRAME // 2)
        self.network.head = _padded(self.network.head)

    def forward(self, strip: Tensor) -> tuple[Tensor, ...]:
        characters, marks, shape, context = self.network(_by_frames(strip))
        embedding = self.project(torch.cat([shape, context], 1))
        return tuple(output.permute(0, 2, 3, 1) for output in (characters, marks, embedding))

    @torch.no_grad()
    def fit_projection(self, strips: Sequence[Tensor]) -> None:
        """Principal components of the frames that hold a character; both halves weigh alike."""
        rows = []
        for strip in strips:
            characters, _, shape, context = self.network(_by_frames(strip))
            spoken = characters.argmax(1).flatten() > 1  # neither blank nor space
            rows.append(torch.cat([shape, context], 1)[0, :, 0].T[spoken])
        halves = torch.cat(rows).unflatten(1, (2, -1))
        scale = 1 / halves.var(0).sum(1).sqrt().repeat_interleave(halves.shape[2])
        components = PCA(EMBEDDING_SIZE, random_state=0).fit((halves.flatten(1) * scale).numpy())
        weight = torch.from_numpy(components.components_)
        bias = -functional.linear(torch.from_numpy(components.mean_), weight)
        self.project.load_state_dict({"weight": (weight * scale)[..., None, None], "bias": bias})


def _by_frames(strip: Tensor) -> Tensor:
    return strip.reshape(1, HEIGHT, -1, FRAME).permute(0, 3, 1, 2)


@torch.no_grad()
def _with_columns_as_channels(layer: Convolution, fold: int) -> Any:
    """The same stride-2 layer, for an input whose every `fold` columns lie along its channels."""
    old = fuse_conv_bn_eval(layer.conv, layer.norm)
    outputs, inputs, height, width = old.weight.shape
    new = nn.Conv2d(fold * inputs, fold // 2 * outputs, (height, 3), (2, 1), (height // 2, 1))
    weight = torch.zeros(fold // 2, outputs, fold, inputs, height, 3)
    for phase, tap in product(range(fold // 2), range(width)):
        frame, column = divmod(2 * phase + tap - width // 2, fold)
        weight[phase, :, column, :, :, frame + 1] = old.weight[..., tap]
    assert old.bias is not None
    new.load_state_dict(
        {"weight": weight.reshape(new.weight.shape), "bias": old.bias.repeat(fold // 2)}
    )
    return new


@torch.no_grad()
def _padded(head: nn.Conv2d) -> nn.Conv2d:
    """With spare classes that score the mean of all, and so never win."""
    spare = -head.out_channels % 16
    padded = nn.Conv2d(head.in_channels, head.out_channels + spare, 1)
    padded.load_state_dict(
        {
            k: torch.cat([v, v.mean(0).expand(spare, *v.shape[1:])])
            for k, v in head.state_dict().items()
        }
    )
    return padded


class _Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, strips: Sequence[Tensor]) -> None:
        self.feeds: Iterator[dict[str, NDArray[np.float32]]] = (
            {"strip": strip.numpy()} for strip in strips
        )

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        return next(self.feeds, None)


def export(network: Network, strips: Sequence[NDArray[np.uint8]], path: Path) -> None:
    """Write the model, with its number ranges and its embedding fitted to `strips`."""
    samples = [torch.from_numpy(strip)[None, None] / 255 for strip in strips]
    deployed = _Deployed(network).eval()
    deployed.fit_projection(samples)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        full = Path(folder) / "float32.onnx"
        outputs = ["characters", "marks", "embedding"]
        torch.onnx.export(
            deployed,
            (samples[0],),
            full,
            dynamo=False,
            input_names=["strip"],
            output_names=outputs,
            dynamic_axes={"strip": {3: "width"}} | {name: {2: "frames"} for name in outputs},
        )
        _quantise(full, path, samples)
    describe(path, alphabet=network.alphabet)


def describe(path: Path, **facts: str) -> None:
    """Add to what the model's file says of itself."""
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {p.key: p.value for p in model.metadata_props} | facts)
    onnx.save(model, path)


def _quantise(source: Path, target: Path, samples: Sequence[Tensor]) -> None:
    logging.disable(logging.WARNING)
    try:
        quantization.quantize_static(
            source,
            target,
            _Calibration(samples),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            # With all 8 bits, sums overflow on x86 processors that lack VNNI.
            reduce_range=True,
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05},
        )
    finally:
        logging.disable(logging.NOTSET)
    # Hand the outputs over as bytes: the reader looks at only one frame in four.
    model = onnx.load(target)
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    for output in list(model.graph.output):
        last = next(node for node in model.graph.node if output.name in node.output)
        codes, scale, zero = last.input
        model.graph.node.remove(last)
        model.graph.node.append(onnx.helper.make_node("Identity", [codes], [output.name]))
        output.type.tensor_type.elem_type = onnx.TensorProto.UINT8
        for name, constant in (("scale", scale), ("zero", zero)):
            value = onnx.numpy_helper.to_array(constants[constant]).item()
            model.metadata_props.add(key=f"{output.name}.{name}", value=repr(value))
    onnx.save(model, target)
