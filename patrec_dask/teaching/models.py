"""Take what an archive was taught to another, or go back to what it knew before."""

from dataclasses import replace

import numpy as np

from patrec_dask.errors import UsageError
from patrec_dask.page import CERTAIN
from patrec_dask.reader import read_reader_file
from patrec_dask.store.generations import (
    generation_numbers,
    read_generation,
    teaching_of,
    write_generation,
)
from patrec_dask.store.labels import Labels
from patrec_dask.store.lease import hold_lease
from patrec_dask.store.models import TaughtModel, choose, kept_file
from patrec_dask.store.out import Out
from patrec_dask.store.published import Published

EXAMPLES_A_CLUSTER = 48
MOST_SHARDS = 40  # to look through for examples


def taught_model(published: Published) -> TaughtModel:
    """Well-read glyphs of each taught cluster. They are single letters, in no order."""
    generation = published.generation
    model, reader = generation.model, generation.borrowed.reader
    if not model or not (model.names.is_taught.any() or reader):
        raise UsageError(f"{published.out.name} has not been taught; label it, then run it again.")
    wanted = EXAMPLES_A_CLUSTER * model.names.is_taught.astype(np.int64)
    parts = []
    for name in published.shard_names[:MOST_SHARDS]:
        shard = published.results.shard(name)
        for place, entry in enumerate(shard.stored.entries):
            _, page, rows, clusters = shard.final_page(place)
            taken = []
            for glyph in np.flatnonzero(
                (clusters >= 0) & (page.glyphs["confidence"] > CERTAIN / 2)
            ):
                if wanted[clusters[glyph]] > 0 and " " not in page.spellings[glyph]:
                    wanted[clusters[glyph]] -= 1
                    taken.append(glyph)
            embeddings = shard.stored.columns(["embedding"])[rows[taken]]
            texts, unknown = (
                np.array(page.spellings, str)[taken],
                np.full(len(taken), entry.is_unknown_script),
            )
            parts.append((texts, shard.stored.pictures[rows[taken]], embeddings, unknown))
    texts, pictures, embeddings, unknown = (
        np.concatenate(column) for column in zip(*parts, strict=True)
    )
    order = np.lexsort((*embeddings.T, texts))  # in reading order, they would spell the text out
    data = kept_file(published.out, reader) if reader else read_reader_file(None)
    return TaughtModel(texts[order], pictures[order], embeddings[order], unknown[order], data)


def go_back(out: Out, number: int | None, word_list: list[str], method: object) -> int:
    """Make a copy of an earlier generation the newest; by default, of the one before the last.

    It counts as up to date with the labels, so it stays until there are new ones.
    """
    with hold_lease(out):
        numbers = generation_numbers(out)
        number = number or (numbers[-2] if len(numbers) > 1 else 0)
        if number not in numbers:
            raise UsageError(f"{out.name} has no such earlier generation; see `patrec model list`.")
        earlier = read_generation(out, number)
        basis = earlier.basis._replace(
            teaching=teaching_of(Labels.load(out), word_list, earlier.borrowed, method)
        )
        choose(out, earlier.borrowed)
        remark = f"Generation {number} is in use again, until there are new labels."
        write_generation(out, replace(earlier, number=numbers[-1] + 1, basis=basis, remark=remark))
        return number
