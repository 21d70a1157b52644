"""What each cluster and each sampled glyph is called: a person, a transcription, the reader."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from patrec_dask.learn.atlas import Atlas, majority
from patrec_dask.learn.sample import SURE, Sample
from patrec_dask.page import Integers, Mask

Texts = NDArray[np.str_]
UNANIMOUS = 0.85


class Source(IntEnum):
    """Who gave a name. The higher overrules the lower."""

    READER = 0
    ANOTHER_ARCHIVE = 1
    TRANSCRIPTION = 2
    PERSON = 3


@dataclass(frozen=True)
class Lessons:
    """A row for each label in force, oldest first. The empty text means noise."""

    texts: Texts
    sources: Integers
    is_of_cluster: Mask  # given to a whole cluster, rather than to a glyph that was looked at
    clusters: Integers  # the cluster of this very atlas that it was given to, or -1

    def with_borrowed(self, texts: Texts) -> "Lessons":
        count = len(texts)
        return Lessons(
            np.append(self.texts, texts),
            np.append(self.sources, np.full(count, Source.ANOTHER_ARCHIVE)),
            np.append(self.is_of_cluster, np.zeros(count, bool)),
            np.append(self.clusters, np.full(count, -1)),
        )


@dataclass(frozen=True)
class Names:
    """A row for each cluster."""

    texts: Texts
    sources: Integers
    is_split: Mask  # its labelled glyphs go by several names

    @property
    def is_taught(self) -> Mask:
        return self.sources > Source.READER


def name_clusters(atlas: Atlas, lessons: Lessons, labels: Integers, clusters: Integers) -> Names:
    """`labels` and `clusters` say, of each labelled glyph, which lesson and which cluster."""
    vocabulary, words = np.unique(np.append(lessons.texts, atlas.voted_names), return_inverse=True)
    chosen, sources = words[len(lessons.texts) :].copy(), np.zeros(len(atlas), np.int64)
    is_split = np.zeros(len(atlas), bool)
    for source in list(Source)[1:]:
        rows = lessons.sources[labels] == source
        # One corrected letter does not rename a cluster that the reader can read.
        weights = np.where(
            lessons.is_of_cluster[labels] | atlas.is_unknown_script[clusters], 1, 0.25
        )[rows]
        winners, support = majority(clusters[rows], words[labels[rows]], weights, len(atlas))
        is_named = support >= np.where(
            atlas.is_unknown_script, 0.5, np.clip(atlas.sizes / 2, 0.5, 1.5)
        )
        chosen[is_named], sources[is_named] = winners[is_named], source
        is_split[is_named] = (
            support < UNANIMOUS * np.bincount(clusters[rows], weights, len(atlas))
        )[is_named]
    for lesson in np.flatnonzero(lessons.clusters >= 0):
        cluster = lessons.clusters[lesson]
        chosen[cluster], sources[cluster] = words[lesson], lessons.sources[lesson]
        later = (clusters == cluster) & (labels > lesson) & lessons.is_of_cluster[labels]
        is_split[cluster] = (words[labels[later]] != words[lesson]).any()
    return Names(vocabulary[chosen], sources, is_split)


def renamed(characters: Texts, clusters: Integers, atlas: Atlas, names: Names) -> Texts:
    """Where the reader said what it mostly says of a cluster, the cluster's name stands."""
    is_usual = (characters == atlas.voted_names[clusters]) & ~names.is_split[clusters]
    return np.where(is_usual, names.texts[clusters], characters)


def name_glyphs(
    sample: Sample, clusters: Integers, atlas: Atlas, names: Names, lessons: Lessons
) -> tuple[Texts, Mask]:
    """The name that the classifier should learn for each glyph, and which to learn from."""
    texts = renamed(sample.characters, clusters, atlas, names)
    is_usable = (sample.glyphs["confidence"] >= SURE) & ~names.is_split[clusters]
    unknown = sample.is_unknown_script
    texts = np.where(unknown, names.texts[clusters], texts)
    is_usable = np.where(unknown, (names.is_taught & ~names.is_split)[clusters], is_usable)
    if len(lessons.texts):
        # A whole cluster's name says little of one glyph in it, unless the cluster was split.
        is_own = (sample.label >= 0) & (
            ~lessons.is_of_cluster[sample.label] | names.is_split[clusters]
        )
        texts, is_usable = np.where(is_own, lessons.texts[sample.label], texts), is_usable | is_own
    return texts, is_usable
