"""Train a reader from fonts and real lines, and export it."""

import logging
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np

from patrec_dask.errors import UsageError
from patrec_dask.reader import SHIPPED_WEIGHTS
from patrec_dask.reader.model import Reader
from patrec_dask.reader.training.alphabet import LATIN_OF_EUROPE
from patrec_dask.reader.training.batches import Batches
from patrec_dask.reader.training.examples import Examples
from patrec_dask.reader.training.export import describe, export
from patrec_dask.reader.training.fit import fit
from patrec_dask.reader.training.measure import measure
from patrec_dask.reader.training.network import Network, load_weights, save_weights
from patrec_dask.reader.training.prose import Prose
from patrec_dask.reader.training.real_lines import load_real_lines
from patrec_dask.reader.training.typefaces import find_typefaces

CALIBRATION_STRIPS = 48

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    fonts: Path
    lines: list[Path]
    prose: Path | None
    start: Path | None
    steps: int
    rows: int
    rate: float


def train(recipe: Recipe, folder: Path) -> Path:
    for path in (recipe.fonts, *recipe.lines, recipe.prose, recipe.start):
        if path and not path.exists():
            raise UsageError(f"{path} does not exist; check the name.")
    alphabet, random = LATIN_OF_EUROPE, Random(0)
    training, held_out = load_real_lines(recipe.lines, alphabet)
    prose = Prose(alphabet, sorted(recipe.prose.glob("*.txt")) if recipe.prose else [], random)
    examples = Examples(find_typefaces(recipe.fonts), prose, training, random)
    network = load_weights(recipe.start or SHIPPED_WEIGHTS, alphabet)

    folder.mkdir(parents=True, exist_ok=True)
    fit(network, examples, folder / "checkpoint.pt", recipe.steps, recipe.rows, recipe.rate)
    reader = finish(network, examples, folder)
    if held_out:
        error_rate, caution = measure(Reader(reader.read_bytes()), held_out)
        describe(reader, caution=f"{caution:.2f}")
        log.info("CER %.2f%% on %d held-out lines", 100 * error_rate, len(held_out))
    return reader


def finish(network: Network, examples: Examples, folder: Path) -> Path:
    """Write the weights, for further training, and the int8 reader."""
    save_weights(network, folder / "reader.npz")
    batches = islice(Batches(examples, rows=4, seed=-1), CALIBRATION_STRIPS)
    export(
        network,
        [np.hstack([*batch.ink[:, 0].numpy()]) for batch in batches],
        folder / "reader.onnx",
    )
    return folder / "reader.onnx"
