"""The training loop, on a GPU if there is one. It resumes from its last checkpoint."""

import logging
import os
from collections import Counter
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader

from patrec_dask.reader.training.batches import Batches
from patrec_dask.reader.training.examples import Examples
from patrec_dask.reader.training.loss import WEIGHTS, losses
from patrec_dask.reader.training.network import Network

STEPS_BETWEEN_CHECKPOINTS = 250
WARM_UP_STEPS = 200

log = logging.getLogger(__name__)


def fit(
    network: Network, examples: Examples, checkpoint: Path, steps: int, rows: int, rate: float
) -> None:
    """Train for `steps` batches of `rows` rows, at a learning rate that falls from `rate` to 0."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = _Optimiser(network)
    done = _resume(checkpoint, network, optimiser)
    renderers = (os.cpu_count() or 1) - 1 if device.type == "cuda" else 0
    batches = DataLoader(Batches(examples, rows, seed=done), None, num_workers=renderers)
    in_bfloat16 = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    recent: Counter[str] = Counter()

    for step, batch in enumerate(islice(batches, max(0, steps - done)), done + 1):
        ink = batch.ink.to(device).div(255).contiguous(memory_format=torch.channels_last)
        with torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16):
            outputs = network(ink)
        parts = losses(outputs, batch, network.alphabet)
        network.zero_grad()
        torch.autograd.backward(torch.stack([WEIGHTS[k] * v for k, v in parts.items()]).sum())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step(rate * min(step / WARM_UP_STEPS, 1) * (1 - (step - 1) / steps))
        recent.update({name: part.item() for name, part in parts.items()}, steps=1)

        if step % STEPS_BETWEEN_CHECKPOINTS == 0 or step == steps:
            count = recent.pop("steps")
            means = ", ".join(f"{name} {total / count:.4f}" for name, total in recent.items())
            log.info("step %d of %d: loss on %s", step, steps, means)
            recent.clear()
            _save(checkpoint, network, optimiser, step)
    network.cpu().eval()


class _Optimiser:
    """Muon for the hidden layers' matrices, and AdamW for everything else."""

    def __init__(self, network: Network) -> None:
        hidden = {
            name: weight
            for name, weight in network.named_parameters()
            if name.endswith("conv.weight") and weight.shape[1] > 1
        }
        rest = [weight for name, weight in network.named_parameters() if name not in hidden]
        # Muon takes only matrices, so it is given flat views of the kernels.
        self.views = [(weight, _as_matrix(weight.data)) for weight in hidden.values()]
        matrices = [view for _, view in self.views]
        self.parts: tuple[torch.optim.Optimizer, ...] = (
            torch.optim.Muon(matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0.01),
        )

    def step(self, rate: float) -> None:
        for weight, view in self.views:
            assert weight.grad is not None
            view.grad = weight.grad.permute(0, 2, 3, 1).flatten(1)
        for part in self.parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def _save(checkpoint: Path, network: Network, optimiser: _Optimiser, step: int) -> None:
    moments = [part.state_dict() for part in optimiser.parts]
    unfinished = checkpoint.with_suffix(".unfinished")
    torch.save({"step": step, "weights": network.state_dict(), "moments": moments}, unfinished)
    unfinished.replace(checkpoint)


def _resume(checkpoint: Path, network: Network, optimiser: _Optimiser) -> int:
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    network.load_state_dict(saved["weights"])
    for part, moments in zip(optimiser.parts, saved["moments"], strict=True):
        part.load_state_dict(moments)
    log.info("resuming after step %d", saved["step"])
    return int(saved["step"])
