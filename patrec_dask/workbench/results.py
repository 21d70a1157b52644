"""What an experiment found, as records that go straight into JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, Field

from patrec_dask.learn.naming import Texts
from patrec_dask.learn.scores import Scores
from patrec_dask.page import Floats, Grey, Integers

MISTAKES = 60
SIGNIFICANT = 0.05


class Answers(NamedTuple):
    """A classifier's, to the test rows of one split."""

    rows: Integers
    given: Texts
    chances: Floats


class ClassResult(BaseModel):
    name: str
    rows: int
    precision: float
    recall: float


class Mistake(BaseModel):
    row: int  # from 1, through the set to train on and then that to test on
    name: str
    given: str
    confidence: float
    picture: bytes | None = Field(default=None, exclude=True)


class Words(BaseModel):
    count: int
    accuracy_by_glyphs: float
    accuracy_by_hmm: float


class Result(BaseModel):
    """Of one classifier on one list of features. Counts are summed over the splits."""

    features: list[str]
    classifier: str
    accuracy: float
    accuracies: list[float]
    classes: list[ClassResult]
    confusion: list[list[int]]  # a row for each true class, a column for each class given
    mistakes: list[Mistake]  # the surest first
    seconds: dict[str, float]
    columns: int  # before they were prepared
    # Of the first split:
    chosen: dict[str, str | int | float] = {}
    trained_on: str = ""
    selected: list[str] = []
    rules: list[str] = []
    words: Words | None = None

    @property
    def title(self) -> str:
        return f"{self.classifier} on {' + '.join(self.features) or 'the table'}"


class Comparison(BaseModel):
    """Of the best result with another, over the splits."""

    other: str
    difference: float
    levene_p: float | None
    t: float | None  # Student's, or Welch's form of it if Levene's test finds unequal variances
    p: float | None


class Partition(BaseModel):
    features: list[str]
    method: str
    clusters: int
    accuracy: float  # classes to clusters
    purity: float
    sse: float
    silhouette: float | None
    seconds: float


class Evaluation(BaseModel):
    accuracy: float  # the best
    rows: int
    classes: int
    splits: str
    notes: list[str]
    loading_seconds: float = 0
    results: list[Result] = []
    comparisons: list[Comparison] = []
    clusterings: list[Partition] = []


def scored(answers: Sequence[Answers], classes: Texts, pictures: Grey | None) -> dict[str, object]:
    """The fields of a Result that come from its answers."""
    rows, given, chances = map(np.concatenate, zip(*answers, strict=True))
    pairs = Counter(zip(classes[rows].tolist(), given.tolist(), strict=True))
    by_name = {score.name: score for score in Scores(0, pairs).by_class()}
    names = sorted({name for pair in pairs for name in pair})
    wrong = np.flatnonzero(given != classes[rows])
    surest = {rows[n]: n for n in wrong[np.argsort(chances[wrong], kind="stable")]}
    accuracies = [float((own.given == classes[own.rows]).mean()) for own in answers]
    return {
        "accuracy": float(np.mean(accuracies)),
        "accuracies": accuracies,
        "classes": [
            ClassResult(
                **dict(
                    zip(ClassResult.model_fields, by_name.get(name, (name, 0, 0, 0)), strict=True)
                )
            )
            for name in names
        ],
        "confusion": [[pairs[name, other] for other in names] for name in names],
        "mistakes": [
            Mistake(
                row=rows[n] + 1,
                name=classes[rows[n]],
                given=given[n],
                confidence=chances[n],
                picture=None if pictures is None else _png(pictures[rows[n]]),
            )
            for n in sorted(surest.values(), key=lambda n: -chances[n])[:MISTAKES]
        ],
    }


def compare(best: Sequence[float], other: Sequence[float], name: str) -> Comparison:
    from scipy import stats

    with np.errstate(all="ignore"):
        levene = stats.levene(best, other, center="mean").pvalue
        spreads = [(np.mean(own), np.std(own, ddof=1), len(own)) for own in (best, other)]
        test = stats.ttest_ind_from_stats(
            *spreads[0], *spreads[1], equal_var=not levene < SIGNIFICANT
        )
    levene_p, t, p = (float(x) if np.isfinite(x) else None for x in (levene, *test))
    difference = float(np.mean(best) - np.mean(other))
    return Comparison(other=name, difference=difference, levene_p=levene_p, t=t, p=p)


def _png(ink: Grey) -> bytes:
    import cv2

    return cv2.imencode(".png", ~ink)[1].tobytes()
