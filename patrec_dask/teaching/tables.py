"""Labels as CSV: names for clusters, as typed in a spreadsheet, and the full backup."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, get_args

from patrec_dask.errors import UsageError
from patrec_dask.export.tables import as_cell, from_cell
from patrec_dask.store.labels import NOISE, Author, Kind, Label, Labels, Place
from patrec_dask.teaching.naming import Classroom

BACKUP_COLUMNS = ("cluster", "label", "kind", "by", "time", "id", "atlas", *Place._fields)
LARGEST = 2**30  # bytes
LONGEST_NAME, LONGEST_KIND = 16, 60
_HEADERS = [
    {"cluster", "label"},
    *({what, name} for what in ("file", "group") for name in ("kind", "label")),
]
_SPREADSHEET_ERROR = re.compile(r"#(NAME\?|ERROR!|VALUE!|REF!|N/A|DIV/0!)|Err:\d+")


class Row(NamedTuple):
    where: str  # the file and line, for messages
    cells: dict[str, str]


def read_rows(path: Path) -> list[Row]:
    """The rows under the header, wherever that is and whatever parts its cells."""
    try:
        if path.stat().st_size > LARGEST:
            raise UsageError(f"{path} is past the limit of {LARGEST >> 30} GB; split it.")
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise UsageError(f"{path} cannot be opened ({error.strerror}); check the name.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f'{path} is not UTF-8 text; save it as "CSV UTF-8".') from error
    for start, line in enumerate(lines[:100]):
        for separator in ",;\t|":
            header = [cell.strip(' "\u00a0').casefold() for cell in line.split(separator)]
            if any(needed <= set(header) for needed in _HEADERS):
                return list(_rows(path, lines, start + 1, header, separator))
    raise UsageError(
        f"{path} has no header with cluster and label, or with file or group and kind; add one."
    )


def is_backup(rows: list[Row]) -> bool:
    return bool(rows) and set(BACKUP_COLUMNS) <= rows[0].cells.keys()


def names_clusters(rows: list[Row]) -> bool:
    return not rows or rows[0].cells.keys() >= _HEADERS[0]


def cluster_labels(rows: list[Row], classroom: Classroom, labels: Labels) -> list[Label]:
    """Those that say something new."""
    given: dict[int, str] = {}
    for where, cells in rows:
        if not cells["label"] or cells["cluster"] == "-1":  # born-digital text has no cluster
            continue
        cluster = as_number(cells["cluster"])
        if not 0 <= cluster < len(classroom.atlas):
            raise UsageError(
                f"{where}: there is no cluster {cells['cluster']!r}; they run from 0 to "
                f"{len(classroom.atlas) - 1}, as `patrec glyphs` shows them now."
            )
        if given.setdefault(cluster, text := as_name(cells["label"], where)) != text:
            raise UsageError(
                f"{where}: cluster {cluster} is named both {given[cluster]!r} and {text!r}; "
                "keep one."
            )
    said = {x.cluster: x.text for x in labels.in_force if x.atlas == classroom.atlas.identity}
    return [classroom.name_cluster(c, text) for c, text in given.items() if said.get(c) != text]


def as_name(typed: str, where: str, longest: int = LONGEST_NAME) -> str:
    text = unicodedata.normalize("NFC", typed.strip())
    if _SPREADSHEET_ERROR.fullmatch(text):
        raise UsageError(
            f"{where}: {text} is a spreadsheet's error; format the column as text "
            "and type it again."
        )
    if len(text) > longest or any(
        unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") for c in text
    ):
        raise UsageError(
            f"{where}: {text[:30]!r} is no name; give up to {longest} characters on one line."
        )
    return "" if text.casefold() == NOISE else text


def backup_rows(labels: Labels) -> Iterator[tuple[object, ...]]:
    """A row for each place of each label ever given."""
    for label in labels.history:
        cluster = label.cluster if label.cluster >= 0 else ""
        facts = (
            cluster,
            as_cell(label.text) or NOISE,
            label.kind,
            label.by,
            label.time,
            label.id,
            label.atlas,
        )
        yield from ((*facts, *place) for place in label.places)
        if not label.places:
            yield *facts, *[""] * len(Place._fields)


def restored_labels(rows: list[Row], labels: Labels) -> list[Label]:
    """Those of a backup that are not there yet. One whose text was edited is a new label."""
    present = {label.id: label for label in labels.history}
    said = {(label.text, *label.places) for label in labels.standing}
    restored = []
    for _, group in groupby(
        sorted(rows, key=lambda row: row.cells["id"]),
        lambda row: (row.cells["id"], row.cells["label"]),
    ):
        label = _from_backup(list(group))
        if label.id not in present:
            present[label.id] = label
            restored.append(label)
        elif label.text != present[label.id].text and (label.text, *label.places) not in said:
            fresh = Label(label.kind, label.text)
            restored.append(replace(label, id=fresh.id, time=fresh.time))
    return restored


def as_number(cell: str) -> int:
    """As a spreadsheet may write it: 12, 12.0, 12,00, 1,024 or 1.2E+01. Anything else is -1."""
    if re.fullmatch(r"\d[,.' ]\d{3}", cell):
        return int(cell[0] + cell[2:])
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return -1
    return int(number) if number.is_integer() else -1


def _from_backup(rows: list[Row]) -> Label:
    where, cells = rows[0]
    kind: Any = cells["kind"].lower()
    by: Any = cells["by"].lower()
    try:
        places = [
            Place(own["checksum"], *(int(own[f]) for f in Place._fields[1:]))
            for _, own in rows
            if own["checksum"]
        ]
        time = datetime.fromisoformat(cells["time"]).isoformat(timespec="microseconds")
        if (
            kind not in get_args(Kind)
            or by not in get_args(Author)
            or not cells["id"]
            or bool(places) == (kind == "undo")
        ):
            raise ValueError("its kind, author, id or place is wrong")
        text = (
            cells["label"].replace(NOISE, "")
            if kind in ("line", "undo")
            else as_name(cells["label"], where, LONGEST_KIND)
        )
        return Label(
            kind, text, places, by, cells["atlas"], int(cells["cluster"] or -1), time, cells["id"]
        )
    except ValueError as error:
        raise UsageError(
            f"{where} is not as `patrec labels export` wrote it ({error}); use the original."
        ) from error


def _rows(
    path: Path, lines: list[str], start: int, header: list[str], separator: str
) -> Iterator[Row]:
    reader = csv.reader(
        (f"{line}\n" for line in lines[start:]), delimiter=separator, skipinitialspace=True
    )
    try:
        for row in reader:
            cells, where = (
                [from_cell(cell.strip()) for cell in row],
                f"{path}, line {start + reader.line_num}",
            )
            # `7,,` has more cells than the header, and may well mean that 7 is a comma.
            is_long = any(cells[len(header) :]) or (
                len(cells) > len(header) and any(cells) and not cells[len(header) - 1]
            )
            if is_long or any("\n" in cell for cell in row):
                raise UsageError(
                    f"{where} does not fit the header; "
                    f'write a label {separator} as "{separator}" and a label " as """".'
                )
            is_comment = len(row) == 1 and row[0].startswith("# ")
            if any(cells) and not is_comment and [c.casefold() for c in cells] != header:
                yield Row(where, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False)))
    except csv.Error as error:
        raise UsageError(
            f"{path}, line {start + reader.line_num} is not CSV ({error}); mend it."
        ) from error
