"""An archive's own glyphs as a labelled set, with no scan opened."""

import numpy as np

from patrec_dask.errors import UsageError
from patrec_dask.learn.preparation import Column
from patrec_dask.learn.sample import SURE
from patrec_dask.page import Mask
from patrec_dask.settings import fingerprint
from patrec_dask.store.labels import NOISE, Labels, match_glyphs
from patrec_dask.store.pictures import unpack
from patrec_dask.store.published import Published
from patrec_dask.workbench.sets.labelled import LabelledSet

MOST_GLYPHS = 50_000
MOST_PAGES = 500


def read_archive(out: str) -> LabelledSet:
    """Glyphs that have a label, or lie in a named cluster. With no labels, those read surely."""
    published = Published(out)
    labels, model = Labels.load(published.out), published.generation.model
    if not model:
        raise UsageError(f"{published.out.name} holds no glyphs; give another set.")
    lessons = labels.lessons(model.atlas.identity)
    is_taught = bool(labels.by_page) or model.names.is_taught.any()
    pages = sorted(
        (page for page in published.catalogue.pages if page.entry.shapes),
        key=lambda p: (
            (p.entry.checksum, p.entry.number) not in labels.by_page,
            fingerprint(p.shard),
        ),
    )
    parts = []
    for entry, name, place in sorted(pages[:MOST_PAGES], key=lambda page: page.shard):
        shard = published.results.shard(name)
        _, page, rows, clusters = shard.final_page(place)
        texts = np.array(page.spellings, object)
        own = match_glyphs(labels.by_page.get((entry.checksum, entry.number), []), page.glyphs)
        is_wanted: Mask = (page.glyphs["confidence"] >= SURE) & (not entry.is_unknown_script)
        if is_taught:
            is_wanted = model.names.is_taught[clusters] | (own >= 0)
            texts = model.names.texts[clusters].astype(object)
            texts[own >= 0] = lessons.texts[own[own >= 0]]
        rows = rows[is_wanted]
        parts.append(
            (
                texts[is_wanted],
                shard.stored.pictures[rows],
                shard.stored.columns(["embedding"])[rows],
            )
        )
    texts, pictures, embeddings = map(np.concatenate, zip(*parts, strict=True))
    if not len(texts):
        raise UsageError(
            f"{published.out.name} has no named glyphs; name some with `patrec label`."
        )
    rows = np.sort(np.random.default_rng(0).permutation(len(texts))[:MOST_GLYPHS])
    return LabelledSet(
        np.where(texts[rows] == "", NOISE, texts[rows]).astype(str),
        np.zeros(len(rows), bool),
        unpack(pictures[rows]),
        embeddings[rows] / np.float32(255),
        [Column(f"embedding-{n}", "embedding") for n in range(embeddings.shape[1])],
        is_of_archive=True,
        notes=(
            "Glyphs that go by their cluster's name flatter the features clustered on"
            if is_taught
            else "The archive has no labels, so the classes are the reader's, where it was sure",
        ),
    )
