"""The data of the worked examples in Shaker's lectures on pattern recognition."""

import tempfile
from pathlib import Path

import numpy as np

from patrec_dask.learn.classifiers.bayes import DiscreteBayes
from patrec_dask.learn.classifiers.trees import Tree
from patrec_dask.workbench.sets.labelled import LabelledSet
from patrec_dask.workbench.sets.tables import read_tables

# Points, first centres, and Minkowski's power. The first points follow from the printed distances.
EUCLIDEAN = [(1, 1), (3, 1), (4, 8), (8, 10), (9, 6)], [(8 / 3, 10 / 3), (8.5, 8)], 2
MANHATTAN = [(2, 4), (8, 2), (9, 3), (1, 5), (8.5, 1)], [(2, 4), (8, 2)], 1

BUYERS = """age,income,student,credit_rating,buys_computer
<=30,high,no,fair,no
<=30,high,no,excellent,no
31..40,high,no,fair,yes
>40,medium,no,fair,yes
>40,low,yes,fair,yes
>40,low,yes,excellent,no
31..40,low,yes,excellent,yes
<=30,medium,no,fair,no
<=30,low,yes,fair,yes
>40,medium,yes,fair,yes
<=30,medium,yes,excellent,yes
31..40,medium,no,excellent,yes
31..40,high,yes,fair,yes
>40,medium,no,excellent,no
"""


def buyers() -> tuple[LabelledSet, list[int]]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "buyers.csv")).write_text(BUYERS)
        table = read_tables([path], None)
    return table, [len(column.symbols) for column in table.columns]


def naive_bayes() -> np.ndarray:
    """P(X | class) P(class), for no and for yes, of a young student of middling means."""
    table, symbols = buyers()
    asked = zip(table.columns, ("<=30", "medium", "yes", "fair"), strict=True)
    row = [column.symbols.index(value) for column, value in asked]
    model = DiscreteBayes(1e-9, symbols).fit(table.table, table.classes)
    return np.asarray(np.exp(model.counts_.predict_joint_log_proba([row])[0]))


def id3_rules() -> list[str]:
    table, symbols = buyers()
    names, classes = np.unique(table.classes, return_inverse=True)
    return [*Tree(symbols=symbols).fit(table.table, classes).rules(table.columns, names)]
