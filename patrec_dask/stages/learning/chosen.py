"""Train the classifier that a run's settings name, in place of the default."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from distributed import Client

from patrec_dask.learn.classifiers import CLASSIFIERS
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.examples import Examples
from patrec_dask.learn.naming import Texts
from patrec_dask.learn.preparation import Column
from patrec_dask.learn.trained import NONE_CHOSEN, Packed
from patrec_dask.page import Mask
from patrec_dask.settings import Learning
from patrec_dask.stages.learning.fitting import fit_classifier
from patrec_dask.stages.runtime.dispatch import Remote, submit
from patrec_dask.stages.runtime.rows import Rows

FEWEST_ROWS = 20  # with fewer named glyphs, the default serves


def fit_chosen(
    client: Client, examples: list[Remote], families: Mapping[str, int], learning: Learning
) -> tuple[Packed, Packed]:
    """One trained on all the examples, and one on those that are not held out."""
    facts = client.gather([submit(client, _facts, block) for block in examples])
    names, is_held_out = map(np.concatenate, zip(*facts, strict=True))
    chunks = [
        (submit(client, _described, b), len(own))
        for b, (own, _) in zip(examples, facts, strict=True)
        if len(own)
    ]
    rows = Rows(client, [chunk for chunk, _ in chunks], [size for _, size in chunks])
    widths = {**families, "script": 1}
    columns = [Column(f"{name}-{n}", name) for name, width in widths.items() for n in range(width)]
    picked = None
    if CLASSIFIERS[learning.classifier].takes_pixels:
        picked = [n for n, column in enumerate(columns) if column.family == "pixels"]
        rows, columns = rows.map(np.take, picked, 1), [columns[n] for n in picked]

    def fit(is_used: Mask) -> Packed:
        used = np.flatnonzero(is_used)
        if len(used) < FEWEST_ROWS or len(np.unique(names[used])) < 2:
            return NONE_CHOSEN
        found = fit_classifier(
            rows[used], names[used], columns, learning.classifier, learning, learning.seed
        ).trained
        return Packed(np.frombuffer(replace(found, columns=picked).to_bytes(), np.uint8))

    everything = fit(is_held_out | True)
    return everything, fit(~is_held_out) if is_held_out.any() else everything


def _facts(examples: Examples) -> tuple[Texts, Mask]:
    return examples.names, examples.is_held_out


def _described(examples: Examples) -> Points:
    return examples.described
