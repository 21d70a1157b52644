"""Sets that are tables of features: CSV as people save it, UCI's `.data`, and Weka's ARFF."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.io import arff

from patrec_dask.errors import UsageError
from patrec_dask.learn.preparation import Column
from patrec_dask.workbench.sets.labelled import LabelledSet, check_size
from patrec_dask.workbench.sets.pictures import as_pictures

MOST_SYMBOLS = 200  # in one column
_CLASS_NAMES = "class", "label", "target", "lettr", "letter", "character", "digit"
_ROW_NAMES = "", "id", "index", "row", "#", "file", "filename", "path"
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_SEPARATORS = "\t;|, "  # the comma late, as it may be a decimal one


class _Sheet(NamedTuple):
    path: Path
    cells: pd.DataFrame  # indexed by line
    has_names: bool
    is_typed: bool = False  # its text columns are declared to be symbols


def read_tables(paths: Sequence[Path], class_column: str | None) -> LabelledSet:
    """A table to train on, and perhaps one to test on."""
    sheets = [_arff(path) if path.suffix.lower() == ".arff" else _csv(path) for path in paths]
    names = [*sheets[0].cells.columns]
    if sheets[-1].has_names and sheets[0].has_names and {*sheets[-1].cells} == {*names}:
        sheets[-1] = sheets[-1]._replace(cells=sheets[-1].cells[names])
    elif sheets[-1].cells.shape[1] != len(names) or all(sheet.has_names for sheet in sheets):
        raise UsageError(f"{paths[1]} has other columns than {paths[0]}; give both the same.")
    cells = pd.concat([s.cells.set_axis(names, axis=1) for s in sheets], keys=range(len(sheets)))

    def fault(name: str, is_wrong: Any, wanted: str) -> UsageError:
        sheet, line = where = cells.index[np.argmax(is_wrong)]
        value = cells.loc[where, name]
        found = "nothing" if pd.isna(value) or value == "" else repr(str(value))
        row = "row" if sheets[sheet].is_typed else "line"
        return UsageError(f"{paths[sheet]}, {row} {line}: {name} holds {found}; {wanted}.")

    of_class = _class_column(sheets[0], class_column)
    classes = cells[of_class].map(_as_text).to_numpy(str)
    if (is_wrong := np.isin(classes, ["", "nan"] + ["?"] * sheets[0].is_typed)).any():
        raise fault(of_class, is_wrong, "give its class, or remove the row")
    values, columns = [], []
    for name in (name for name in names if name != of_class and name not in _ROW_NAMES):
        numbers = _numbers(cells[name])
        is_number = np.isfinite(numbers)
        is_numeric = (
            is_number.mean() > 0.5 or cells[name].astype(str).str.fullmatch(_NUMBER).mean() > 0.5
        )
        if is_numeric and not (sheets[0].is_typed and cells[name].dtype.kind != "f"):
            if not is_number.all():
                raise fault(name, ~is_number, "give a number, or remove the row")
            values.append(numbers)
            columns.append(Column(name))
            continue
        texts = cells[name].map(_as_text).str.casefold().to_numpy(str)
        symbols, codes = np.unique(texts, return_inverse=True)
        if len(symbols) > MOST_SYMBOLS:
            raise fault(
                name, codes >= MOST_SYMBOLS, "with so many texts it is no feature, so remove it"
            )
        values.append(codes.astype(np.float32))
        columns.append(Column(name, symbols=tuple(symbols.tolist())))
    if not values:
        raise UsageError(f"{paths[0]} has no column but the classes; add the features.")
    table, is_test = np.column_stack(values), cells.index.get_level_values(0).to_numpy() > 0
    is_of_pixels = not any(column.symbols for column in columns) and (table == table.round()).all()
    if is_of_pixels and (pictures := as_pictures(table)) is not None:
        return LabelledSet(classes, is_test, pictures)
    return LabelledSet(classes, is_test, None, table, columns)


def _text_of(path: Path) -> str:
    check_size(path, 4 * path.stat().st_size)
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f'{path} is not UTF-8 text; save it as "CSV UTF-8".') from error


def _arff(path: Path) -> _Sheet:
    try:
        rows, _ = arff.loadarff(io.StringIO(_text_of(path)))
    except (arff.ArffError, ValueError, IndexError, StopIteration, NotImplementedError) as error:
        raise UsageError(
            f"{path} is not dense ARFF with numeric and nominal attributes "
            f"({str(error) or 'it ends early'}); mend it, or save it as CSV."
        ) from error
    if not len(rows):
        raise UsageError(f"{path} has no rows; add them under @data.")
    cells = pd.DataFrame(rows, index=range(1, len(rows) + 1)).rename(columns=str.casefold)
    for name in cells.select_dtypes(exclude="number"):
        cells[name] = cells[name].str.decode("utf-8").str.strip("'\"")
    return _Sheet(path, cells, has_names=True, is_typed=True)


def _csv(path: Path) -> _Sheet:
    every = enumerate(_text_of(path).split("\n"), 1)
    lines = {
        n: line.strip(" ")
        for n, line in every
        if line.strip(f'{_SEPARATORS}"\xa0') and line[:2] != "# "
    }
    try:
        heads = {s: _split([*lines.values()][:60], s) for s in _SEPARATORS}
        widths = {
            s: Counter(map(len, head)).most_common(1) or [(0, 0)] for s, head in heads.items()
        }
        separator = max(
            _SEPARATORS,
            key=lambda s: (widths[s][0][0] > 1) * min(widths[s][0][1] / max(len(heads[s]), 1), 0.6),
        )
        head, width = heads[separator], widths[separator][0][0]
        filled = [sum(map(bool, row)) for row in head]
        if width < 2 or len(head) < 3:
            raise UsageError(
                f"{path} is no table; give a row of features and a class for each example."
            )
        least = max(2, 0.75 * np.median(filled))  # a title above the table fills fewer cells
        start = next(
            n for n, row in enumerate(head) if filled[n] >= least and len(row) >= width - 1
        )
        names = [cell.casefold() for cell in head[start]]
        has_names = _is_header(names, head[start + 1 :])
        header = [*lines.values()][start] if has_names else None
        body = {n: line for n, line in [*lines.items()][start:] if line != header}
        with warnings.catch_warnings(action="ignore"):
            cells = pd.read_csv(
                io.StringIO("\n".join(body.values())),
                sep=r"\s+" if separator == " " else separator,
                header=None,
                keep_default_na=False,
                skipinitialspace=True,
                low_memory=False,
            ).set_axis([*body])
    except (csv.Error, ValueError, StopIteration) as error:
        if long := [
            n
            for n, line in lines.items()
            if len(line) < 2**17 and len(_split([line], separator)[0]) > width
        ]:
            raise UsageError(
                f"{path}, line {long[0]} has more than {width} cells; mend it."
            ) from error
        raise UsageError(f"{path} is not CSV ({str(error).strip()}); mend it.") from error
    names += [""] * cells.shape[1]
    cells.columns = [names[n] if has_names else f"column-{n + 1}" for n in range(cells.shape[1])]
    cells = cells.loc[:, (cells.columns != "") & ~(cells == "").all().to_numpy()]
    if cells.columns.has_duplicates:
        twice = cells.columns[cells.columns.duplicated()][0]
        raise UsageError(f"{path} has two columns named {twice!r}; rename one.")
    return _Sheet(path, cells, has_names)


def _split(lines: list[str], separator: str) -> list[list[str]]:
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def _is_header(first: list[str], others: list[list[str]]) -> bool:
    """Words above numbers, or where there are no numbers, words that never come again."""
    below = [{row[n].casefold() for row in others if n < len(row)} for n in range(len(first))]
    is_numeric = [
        all(_NUMBER.fullmatch(cell) for cell in own - {*first, ""}) and bool(own - {*first, ""})
        for own in below
    ]
    if not set(_CLASS_NAMES).isdisjoint(first):
        return True
    if any(is_numeric):
        return all(
            not _NUMBER.fullmatch(cell)
            for cell, numeric in zip(first, is_numeric, strict=True)
            if numeric
        )
    return not any(cell in own for cell, own in zip(first, below, strict=True) if cell)


def _class_column(sheet: _Sheet, asked: str | None) -> str:
    """By its name; else the last column of text; else an end column, if only one could be it."""
    names: list[str] = [*sheet.cells.columns]
    if asked:
        by_name = {str(n): name for n, name in enumerate(names, 1)} | {name: name for name in names}
        if asked.casefold() not in by_name:
            raise UsageError(f"{sheet.path} has no column {asked}; it has {', '.join(names[:20])}.")
        return by_name[asked.casefold()]
    if named := [name for name in _CLASS_NAMES if name in names]:
        return named[0]
    names = [name for name in names if name not in _ROW_NAMES] or names
    numbers = {name: _numbers(sheet.cells[name]) for name in (names[0], names[-1])}
    texts = [name for name in names if np.isnan(_numbers(sheet.cells[name])).mean() > 0.5]
    whole = [
        name
        for name, own in numbers.items()
        if (own == own.round()).all() and 1 < len(np.unique(own)) <= len(own) / 2
    ]
    likely = [names[-1]] if sheet.is_typed or names[-1] in texts else texts or whole
    if len(likely) != 1:
        raise UsageError(
            f"{sheet.path}: its column of classes cannot be told; give --class-column."
        )
    return likely[0]


def _numbers(column: pd.Series) -> np.ndarray:
    """NaN where a cell is none. A column has decimal commas or decimal points, never both."""
    if column.dtype.kind not in "iuf":
        texts = column.astype(str).str.strip().str.replace("−", "-")
        could_be_thousands = texts.str.fullmatch(r"-?(\d{1,3}|[1-9]\d{0,2},\d{3})").all()
        has_comma, has_point = (texts.str.contains(mark, regex=False) for mark in ",.")
        if not could_be_thousands and has_comma.sum() > has_point.sum():
            texts = texts.mask(has_point).str.replace(",", ".")
        column = pd.to_numeric(texts, errors="coerce")
    return np.asarray(column.to_numpy(np.float32, na_value=np.nan))


def _as_text(cell: object) -> str:
    return f"{cell:g}" if isinstance(cell, float) else str(cell).strip()
