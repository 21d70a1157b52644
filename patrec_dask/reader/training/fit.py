"""The training loop, on a GPU if there is one. It resumes from its last checkpoint."""

import logging
import os
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from patrec_dask.reader.training.batches import Batch, Batches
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
    batches = _load(Batches(examples, rows, seed=done), device)
    torch.backends.cudnn.benchmark = True  # every batch has the same shape
    in_bfloat16 = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    recent: defaultdict[str, list[Tensor]] = defaultdict(list)

    for step, batch in enumerate(islice(batches, max(0, steps - done)), done + 1):
        ink = batch.ink.to(device, non_blocking=True) / 255
        ink = ink.contiguous(memory_format=torch.channels_last)
        with torch.autocast(device.type, torch.bfloat16, enabled=in_bfloat16):
            outputs = network(ink)
        parts = losses(outputs, batch, network.alphabet)
        network.zero_grad()
        torch.autograd.backward(torch.stack([WEIGHTS[k] * v for k, v in parts.items()]).sum())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step(rate * min(step / WARM_UP_STEPS, 1) * (1 - (step - 1) / steps))
        for name, part in parts.items():
            recent[name].append(part.detach())  # reading it now would wait for the GPU

        if step % STEPS_BETWEEN_CHECKPOINTS == 0 or step == steps:
            _save(checkpoint, network, optimiser, step)
            means = (f"{name} {torch.stack(own).mean():.4f}" for name, own in recent.items())
            log.info("step %d of %d: loss on %s", step, steps, ", ".join(means))
            recent.clear()
    network.cpu().eval()


def _load(batches: Batches, device: torch.device) -> DataLoader[Batch]:
    """A GPU is fed by all the other cores."""
    on_gpu = device.type == "cuda"
    return DataLoader(
        batches,
        batch_size=None,
        num_workers=(os.cpu_count() or 1) - 1 if on_gpu else 0,
        collate_fn=_unchanged,
        pin_memory=on_gpu,
        worker_init_fn=_start_renderer,
    )


def _unchanged(batch: Any) -> Any:
    return batch


def _start_renderer(_: int) -> None:
    cv2.setNumThreads(1)
    os.nice(5)  # the process that drives the GPU must never wait for a core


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
