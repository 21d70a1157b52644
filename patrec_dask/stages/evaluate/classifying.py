"""Train each classifier on each list of features, split by split, and score it."""

import logging
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from patrec_dask.errors import UsageError
from patrec_dask.learn import splits
from patrec_dask.learn.classifiers import CLASSIFIERS
from patrec_dask.learn.classifiers.trees import Tree
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.lexicon import read_word_list
from patrec_dask.learn.splits import Split
from patrec_dask.learn.trained import Trained
from patrec_dask.page import Floats, Integers
from patrec_dask.recognise.handprint import Handprint, refuse_if_unfit
from patrec_dask.settings import Preparation
from patrec_dask.stages.evaluate.bench import Bench, Described, View
from patrec_dask.stages.learning.fitting import Fitted, fit_classifier
from patrec_dask.stages.runtime.dispatch import thread_count
from patrec_dask.workbench.results import Answers, Evaluation, Result, compare, scored
from patrec_dask.workbench.words import spellable, try_words

MOST_RULES = 5000

log = logging.getLogger(__name__)


class _Trial(NamedTuple):
    """One classifier, trained on one split."""

    view: View
    described: Described
    fitted: Fitted


def compare_classifiers(bench: Bench, save: Path | None) -> Evaluation:
    experiment, labelled = bench.experiment, bench.labelled
    parts, how = _splits(bench)
    words = experiment.word_list and spellable(
        read_word_list(experiment.word_list), labelled.classes
    )
    wanted = dict.fromkeys(
        (("pixels",) if CLASSIFIERS[name].takes_pixels else families, name)
        for families in bench.feature_lists
        for name in experiment.classifiers
    )
    if save:
        refuse_if_unfit(save, [families for families, _ in wanted], bench.normalisations)
    results: list[Result] = []
    best: _Trial | None = None
    with ThreadPoolExecutor(thread_count(bench.client)) as pool:
        for families in dict.fromkeys(families for families, _ in wanted):
            bench.forget()
            started, trains = time.monotonic(), [part.train for part in parts]
            choose = partial(bench.best_view, families, seed=experiment.seed)
            views = list(pool.map(choose, trains))
            choosing = time.monotonic() - started
            for name in (name for own, name in wanted if own == families):
                trials = list(pool.map(partial(_train, bench, name), views, trains))
                result = _score(bench, name, trials, parts, words or [])
                result.seconds["search"] += choosing
                log.info("%s: %.2f%%", result.title, 100 * result.accuracy)
                if all(result.accuracy > other.accuracy for other in results):
                    best = trials[0]
                results.append(result)

    leader = max(results, key=lambda result: result.accuracy)
    if save and best:
        if not (labelled.is_test.any() or experiment.first):  # nothing needs holding back now
            best = _train(bench, leader.classifier, best.view, np.arange(len(labelled)))
        Handprint(*best.view, best.fitted.trained).save(save)
    others = [result for result in results if result is not leader and len(parts) > 2]
    comparisons = [compare(leader.accuracies, other.accuracies, other.title) for other in others]
    return bench.evaluation(leader.accuracy, how, results=results, comparisons=comparisons)


def _splits(bench: Bench) -> tuple[list[Split], str]:
    experiment, classes, is_test = bench.experiment, bench.labelled.classes, bench.labelled.is_test
    if is_test.any() and (experiment.folds or experiment.first):
        raise UsageError("This set has rows to test on already; leave out --folds and --first.")
    if experiment.first:
        is_test = np.arange(len(classes)) >= experiment.first
    if is_test.any() or experiment.first:
        parts = [Split(np.flatnonzero(~is_test), np.flatnonzero(is_test))]
        how = f"trained on {len(parts[0].train):,} and tested on {len(parts[0].test):,}"
    elif experiment.folds:
        parts = splits.folds(classes, experiment.folds, experiment.seed)
        how = f"the mean of {experiment.folds} folds"
    else:
        seeds = range(experiment.seed, experiment.seed + experiment.repeats)
        parts = [splits.by_share(classes, experiment.train_share, seed) for seed in seeds]
        how = f"{experiment.train_share:.0%} trained on, the mean of {len(parts)} seeded splits"
    if any(not len(p.test) or len(p.train) < 4 or len(set(classes[p.train])) < 2 for p in parts):
        raise UsageError(
            f"The {len(classes):,} rows are too few to be {how}: at least four rows of two classes "
            "must be left to train on, and one to test on."
        )
    return parts, how


def _train(bench: Bench, name: str, view: View, rows: Integers) -> _Trial:
    asked = Preparation(**bench.experiment.model_dump(include=set(Preparation.model_fields)))
    described = bench.describe(*view, CLASSIFIERS[name].keeps_symbols(asked))
    classes, seed = bench.labelled.classes[rows], bench.experiment.seed
    return _Trial(
        view,
        described,
        fit_classifier(described.rows[rows], classes, described.columns, name, asked, seed),
    )


def _score(
    bench: Bench,
    name: str,
    trials: list[_Trial],
    parts: list[Split],
    words: list[str],
) -> Result:
    labelled, started, answers, tried_words = bench.labelled, time.monotonic(), [], None
    for (_, described, fitted), part in zip(trials, parts, strict=True):
        trained = bench.client.scatter(fitted.trained, hash=False)
        chances, classes = (
            described.rows[part.test].map(_chances, trained).gathered(),
            fitted.trained.classes,
        )
        answers.append(Answers(part.test, classes[chances.argmax(axis=1)], chances.max(axis=1)))
        if words and not tried_words:
            tried_words = try_words(
                words, labelled.classes[part.test], classes, chances, bench.experiment.seed
            )
    seconds = Counter(
        {"features": sum({trial.view: trial.described.seconds for trial in trials}.values())}
    )
    for trial in trials:
        seconds.update(trial.fitted.seconds)

    (families, way), described, fitted = trials[0]
    (first, *_), model = fitted.trained.steps, fitted.trained.steps[-1]
    kept = first.get_support(indices=True) if hasattr(first, "get_support") else []
    rules = model.rules(fitted.columns, fitted.trained.classes) if isinstance(model, Tree) else ()
    return Result.model_validate(
        scored(answers, labelled.classes, labelled.pictures)
        | {
            "features": families,
            "classifier": name,
            "seconds": {**seconds, "test": time.monotonic() - started},
            "columns": len(described.columns),
            "chosen": (way.model_dump() if families else {}) | fitted.options,
            "trained_on": fitted.manner,
            "selected": [described.columns[place].name for place in kept],
            "rules": [rule for rule, _ in zip(rules, range(MOST_RULES), strict=False)],
            "words": tried_words,
        }
    )


def _chances(rows: Points, trained: Trained) -> Floats:
    return trained.predict_proba(rows).astype(np.float32)
