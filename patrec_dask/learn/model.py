"""All that is learned from an archive, and how it gives each glyph its final text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from patrec_dask.learn.atlas import Atlas
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.hmm import LetterChain
from patrec_dask.learn.lexicon import Lexicon, support_for_rivals
from patrec_dask.learn.mixture import Mixture
from patrec_dask.learn.naming import Names, Texts, renamed
from patrec_dask.learn.projection import with_script
from patrec_dask.learn.trained import NONE_CHOSEN, Packed, Trained
from patrec_dask.page import CERTAIN, Floats, Grey, Integers, Mask, Table, as_characters

SAY = 0.5  # the power of the classifier's odds, where the reader's is 1
# The share of the reader's doubt that goes to the cluster's name, if it was not a choice.
UNLISTED, UNLISTED_BUT_TAUGHT = 0.003, 0.02
ASTRAY = 0.1  # a glyph leaves its cluster's name if the classifier gives that less of a chance
TAUGHT_PAGE = 0.3  # the share of a page in an unknown script that must lie in named clusters


@dataclass(frozen=True)
class Judgement:
    """A row for each glyph of a page."""

    clusters: Integers
    spellings: list[str]
    confidences: Floats
    is_taught: bool = False  # an unknown script, now read by the names it was given


@dataclass(frozen=True)
class Model:
    atlas: Atlas
    names: Names
    mixture: Mixture
    lexicon: Lexicon
    chosen: Packed = NONE_CHOSEN  # a classifier that the settings name, in place of the mixture
    uses_hmm: bool = False

    @property
    def classifier(self) -> Mixture | Trained:
        return self.chosen.opened or self.mixture

    @cached_property
    def _letters(self) -> LetterChain:
        return LetterChain(self.lexicon)

    def judge(self, glyphs: Table, features: Grey, is_unknown_script: bool) -> Judgement:
        scripts = np.full(len(glyphs), is_unknown_script)
        points, clusters = self.atlas.place(features, scripts)
        if self.chosen.opened:
            points = with_script(features, scripts)
        if not is_unknown_script:
            return self._beside_reader(glyphs, points, clusters)
        is_named = (self.names.is_taught & self.atlas.is_unknown_script)[clusters]
        if is_named.mean() < TAUGHT_PAGE:
            texts = np.where(
                is_named, self.names.texts[clusters], as_characters(glyphs["character"])
            )
            return Judgement(clusters, texts.tolist(), glyphs["confidence"] / CERTAIN)
        texts, chances = self._by_shape(points, clusters, glyphs["word"] if self.uses_hmm else None)
        return Judgement(clusters, texts.tolist(), chances * np.where(is_named, 1, 0.6), True)

    def _by_shape(
        self, points: Points, clusters: Integers, words: Integers | None = None
    ) -> tuple[Texts, Floats]:
        """The classifier's choice. A glyph leaves its cluster's name only on good grounds."""
        classes, chances = self.classifier.classes, self.classifier.predict_proba(points)
        names = self.names.texts[clusters]
        if not len(classes):
            return names, np.full(len(names), 0.5)
        own = self._chance_of(names, chances)
        stays = (self.names.is_taught & ~self.names.is_split)[clusters] & ~(own < ASTRAY)
        texts = np.where(stays, names, classes[chances.argmax(axis=1)])
        sure = np.where(stays, np.fmax(own, 0.5), chances.max(axis=1))
        if words is None:
            return texts, sure
        rivals = np.where(classes == texts[:, None], 0, chances)
        options = np.column_stack([texts, classes[rivals.argmax(axis=1)]])
        odds = self._letters.decode(words, options, np.column_stack([sure, rivals.max(axis=1)]))
        return np.where(odds[:, 1] > 0.5, options[:, 1], texts), odds.max(axis=1)

    def _beside_reader(self, glyphs: Table, points: Points, clusters: Integers) -> Judgement:
        """Weigh the reader's first and second choice, and the cluster's name."""
        atlas, names = self.atlas, self.names
        read = as_characters(glyphs["character"])
        first, second = (
            renamed(c, clusters, atlas, names) for c in (read, as_characters(glyphs["rival"]))
        )
        options = np.column_stack([first, second, names.texts[clusters]])
        sure = (glyphs["confidence"] + 0.5) / (CERTAIN + 1)
        unlisted = np.where(names.is_taught[clusters], UNLISTED_BUT_TAUGHT, UNLISTED) * (
            1.02 - sure
        )
        odds = np.column_stack([sure, glyphs["rival_confidence"] / CERTAIN, unlisted])
        odds[options[:, 1] == first, 1] = 0
        for listed in (0, 1):
            is_same = options[:, 2] == options[:, listed]
            odds[is_same, listed] += odds[is_same, 2]
            odds[is_same, 2] = 0

        is_open = odds[:, 1:].max(axis=1) > 0.0002
        odds[is_open] *= self._likelihoods(options[is_open], points[is_open]) ** SAY
        if self.uses_hmm:
            odds = self._letters.decode(glyphs["word"], options, odds)
        rows, ranks = (
            np.arange(len(glyphs))[:, None],
            np.argsort(-odds, axis=1, kind="stable")[:, :2],
        )
        (best, rival), (best_odds, rival_odds) = options[rows, ranks].T, odds[rows, ranks].T
        against = rival_odds / best_odds
        against *= support_for_rivals(
            self.lexicon, glyphs["word"], best.tolist(), rival.tolist(), against
        )
        texts = np.where(against > 1, rival, best)
        # What the reader gave to neither choice is doubt that nothing here has settled.
        unsettled = (glyphs["confidence"] + glyphs["rival_confidence"]).clip(0, CERTAIN) / CERTAIN
        chances = unsettled * np.maximum(against, 1) / (1 + against)

        is_split = names.is_split[clusters] & (read == atlas.voted_names[clusters])
        spellings = texts.astype(object)
        if is_split.any():
            spellings[is_split], chances[is_split] = self._by_shape(
                points[is_split], clusters[is_split]
            )
        return Judgement(clusters, spellings.tolist(), chances)

    def _likelihoods(self, options: Texts, points: Points) -> Floats:
        """Relative to the first option. The classifier is silent on a name that it lacks."""
        chances = self.classifier.predict_proba(points)
        each = np.column_stack([self._chance_of(texts, chances) for texts in options.T]) + 1e-4
        return np.nan_to_num(each / each[:, :1], nan=1)

    def _chance_of(self, texts: Texts, chances: Points | Floats) -> Floats:
        classes = self.classifier.classes
        is_learned: Mask = np.isin(texts, classes)
        own = np.full(len(texts), np.nan)
        own[is_learned] = chances[is_learned, np.searchsorted(classes, texts[is_learned])]
        return own
