"""Train any classifier on rows that lie on the workers, none of which holds more than a block."""

import time
import warnings
from collections.abc import Sequence
from copy import deepcopy
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from distributed import wait
from sklearn.base import clone

from patrec_dask.learn import splits
from patrec_dask.learn.classifiers import CLASSIFIERS, Method, Task
from patrec_dask.learn.clustering.kmeans import Points
from patrec_dask.learn.naming import Texts
from patrec_dask.learn.preparation import Column, Prepared, prepare, transform
from patrec_dask.learn.trained import Trained
from patrec_dask.page import Floats, Integers
from patrec_dask.settings import Preparation
from patrec_dask.stages.runtime.dispatch import Remote, submit
from patrec_dask.stages.runtime.rows import Rows

BLOCK_BYTES, BLOCK_ROWS = 2**28, 100_000
PREPARING_ROWS = 20_000
SEARCHING_ROWS = 3000, 12_000  # with many features, and with few
FOLDS = 3


class Fitted(NamedTuple):
    trained: Trained
    columns: list[Column]  # that the classifier itself sees
    options: dict[str, float]  # that the search chose
    manner: str  # in which the rows were learned from
    seconds: dict[str, float]


def fit_classifier(
    rows: Rows, texts: Texts, columns: list[Column], name: str, asked: Preparation, seed: int
) -> Fitted:
    client, method, clock = rows.client, CLASSIFIERS[name], [time.monotonic()]
    names, classes = np.unique(texts, return_inverse=True)
    some = splits.sample(classes, PREPARING_ROWS, seed)
    prepared: Prepared = submit(
        client, prepare, rows[some].joined(), classes[some], columns, method.preparation(asked)
    ).result()
    rows = rows.map(transform, prepared.steps)
    wait(rows.chunks)
    clock.append(time.monotonic())

    task = Task(len(classes), len(names), [len(c.symbols) for c in prepared.columns], 1, seed)
    options = _search(rows, classes, method, task)
    clock.append(time.monotonic())
    model, manner = _train(rows, classes, method, task, options)
    clock.append(time.monotonic())
    seconds = dict(zip(("prepare", "search", "train"), np.diff(clock).tolist(), strict=True))
    return Fitted(
        Trained(names, [*prepared.steps, model]), prepared.columns, options, manner, seconds
    )


def cross_validate(
    rows: Remote, classes: Integers, model: Any, choices: Sequence[dict[str, float]], seed: int
) -> Floats:
    """The errors with each choice of options. One that cannot be fitted gets every row wrong."""
    from dask_ml.model_selection import GridSearchCV

    folds = splits.folds(classes, FOLDS, seed)
    grid = [{name: [value] for name, value in choice.items()} for choice in choices]
    search = GridSearchCV(model, grid, cv=folds, refit=False, error_score=0, scheduler=rows.client)
    with warnings.catch_warnings(action="ignore"):
        scores = search.fit(rows.result(), classes).cv_results_
    rates = np.column_stack([1 - scores[f"split{n}_test_score"] for n in range(len(folds))])
    return np.asarray((rates @ [len(fold.test) for fold in folds]).round())


def _search(rows: Rows, classes: Integers, method: Method, task: Task) -> dict[str, float]:
    choices = [
        dict(zip(method.search, values, strict=True)) for values in product(*method.search.values())
    ]
    if len(choices) == 1:
        return choices[0]
    size = int(np.clip(200_000 // len(task.symbols), *SEARCHING_ROWS))
    some = splits.sample(classes, size, task.seed)
    errors = cross_validate(
        rows[some].joined(), classes[some], method.make(task), choices, task.seed
    )
    return choices[splits.first_unless_beaten(errors)]


def _train(
    rows: Rows, classes: Integers, method: Method, task: Task, options: dict[str, float]
) -> tuple[Any, str]:
    client, seed = rows.client, task.seed
    most = min(BLOCK_ROWS, BLOCK_BYTES // (4 * len(task.symbols)))
    count = -(-len(classes) // most)
    if count > 1 and not (method.merge or method.passes):
        parts, manner = (
            [splits.sample(classes, most, seed)],
            f"a stratified sample of {most:,} rows",
        )
    else:
        parts = splits.blocks(classes, count, seed)
        way = "merged" if method.merge else "streamed"
        manner = f"{count} blocks, {way}" if count > 1 else "all the rows at once"
    blocks = [(rows[part].joined(), classes[part]) for part in parts]

    if len(blocks) > 1 and not method.merge:
        model = method.make(task._replace(parts=method.passes * count)).set_params(**options)
        for block in blocks * method.passes:
            model = submit(client, _fit_further, model, *block, task.classes)
        return model.result(), manner
    blocks *= -(-method.least_parts // len(blocks))
    tasks = [task._replace(parts=len(blocks), seed=seed + n) for n in range(len(blocks))]
    models = [
        submit(client, _fit, method.make(own).set_params(**options), *block)
        for own, block in zip(tasks, blocks, strict=True)
    ]
    merged = submit(client, method.merge, models) if method.merge and models[1:] else models[0]
    return merged.result(), manner


def _fit(model: Any, rows: Points, classes: Integers) -> Any:
    return clone(model).fit(rows, classes)


def _fit_further(model: Any, rows: Points, classes: Integers, count: int) -> Any:
    # A task may be run twice, so it must leave what it was given as it was.
    return deepcopy(model).partial_fit(rows, classes, classes=np.arange(count))
