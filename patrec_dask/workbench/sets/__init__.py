"""Labelled sets, read from whatever form they come in."""

import re
from pathlib import Path

import numpy as np

from patrec_dask.archive.locations import absolute
from patrec_dask.errors import UsageError
from patrec_dask.settings import Experiment
from patrec_dask.store.out import Out
from patrec_dask.workbench.sets import pictures
from patrec_dask.workbench.sets.archive import read_archive
from patrec_dask.workbench.sets.labelled import MOST_CLASSES, LabelledSet

_TABLES = ".csv", ".tsv", ".txt", ".data", ".arff", ".tra", ".tes", ".train", ".test"


def load_set(train: str, test: str | None, experiment: Experiment) -> LabelledSet:
    names = [train, test] if test else [train]
    try:
        if all(name.lower().endswith(_TABLES) for name in names):
            whole = _read_tables(names, experiment)
        else:
            whole = pictures.joined([_read(name, experiment) for name in names], names[-1])
    except OSError as error:
        cause = f"{error.filename or names[-1]} cannot be opened ({error.strerror or error})"
        raise UsageError(f"{cause}; check the name.") from error
    whole = whole.merged(experiment.merge)
    known = np.unique(whole.classes[~whole.is_test])
    if not 2 <= len(known) <= MOST_CLASSES:
        raise UsageError(
            f"{train} has {len(known):,} classes, such as {known[0]}; give from 2 to "
            f"{MOST_CLASSES:,}, and see that the right folders or column name them."
        )
    if test and not np.isin(whole.classes[whole.is_test], known).any():
        raise UsageError(f"{test} has none of the classes of {train}; name them alike in both.")
    return whole


def _read(name: str, experiment: Experiment) -> LabelledSet:
    path, is_local = Path(name).expanduser(), "://" not in absolute(name)
    if path.suffix.lower() == ".zip":
        return pictures.read_class_folders(name)
    if path.is_dir() or not is_local:
        return read_archive(name) if Out(name).facts() else pictures.read_class_folders(name)
    path.stat()
    if path.suffix.lower() == ".npz":
        return pictures.read_npz(path)
    if path.suffix.lower() in _TABLES:
        return _read_tables([name], experiment)
    if re.search("idx|ubyte", path.name, re.I):
        return pictures.read_idx(path)
    raise UsageError(
        f"{name} is not a labelled set; give class folders, a ZIP of them, an idx file of images, "
        "npz, CSV, ARFF, or the OUT of a run."
    )


def _read_tables(names: list[str], experiment: Experiment) -> LabelledSet:
    from patrec_dask.workbench.sets.tables import read_tables  # pandas is slow to import

    return read_tables([Path(name).expanduser() for name in names], experiment.class_column)
