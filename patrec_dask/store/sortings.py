"""How the pages of a run were sorted: their groups, their kinds, and which repeat which."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from patrec_dask.errors import DamagedError
from patrec_dask.learn.pages import Groups
from patrec_dask.page import LIKENESS, Grey, Integers, Table
from patrec_dask.settings import fingerprint
from patrec_dask.store.groups import open_group, write_group, write_marker
from patrec_dask.store.out import SORTINGS, Out

# `oddness` ranks a page within its group, and `kind` is an index into the list, or NONE.
SORTED = np.dtype([(c, np.int32) for c in ("group", "oddness", "kind", "confidence", "original")])
NONE = -1
THUMBNAIL = LIKENESS // 4
SHOWN_GROUPS, SHOWN_A_GROUP, SHOWN_PAIRS = 60, 9, 12  # in the report


class Origin(NamedTuple):
    """What the groups were made from, by which they are known to be out of date."""

    recipe: str
    pages: int
    count_asked: int | None


@dataclass(frozen=True)
class Sorting:
    name: str
    origin: Origin
    kinds: list[str]
    groups: Groups
    pages: Table  # a row for each page of the catalogue, in its order
    shown: Integers  # the rows, rising, of the pages that have a thumbnail
    thumbnails: Grey
    compared: np.ndarray  # (pairs, 2): the fingerprint of two pages, and whether they are the same

    @property
    def groups_identity(self) -> str:
        return identity_of(self.groups)

    def members(self, group: int, most: int) -> Integers:
        return members_of(self.pages, group, most)

    def counts(self) -> dict[str, object]:
        kinds = np.bincount(self.pages["kind"] + 1, minlength=len(self.kinds) + 1)[1:].tolist()
        return {
            "page_groups": len(np.unique(self.pages["group"])),
            "duplicates": int((self.pages["original"] != NONE).sum()),
            "kinds": {name: count for name, count in zip(self.kinds, kinds, strict=True) if count},
        }

    def kind_of(self, row: int) -> str:
        return self.kinds[kind] if (kind := self.pages["kind"][row]) != NONE else ""


def identity_of(groups: Groups) -> str:
    return fingerprint(groups.centres.tobytes(), groups.groups.tobytes())


def members_of(pages: Table, group: int, most: int) -> Integers:
    """Rows of a group, spread from its most typical page to its oddest."""
    rows = np.flatnonzero(pages["group"] == group)
    rows = rows[np.argsort(pages["oddness"][rows], kind="stable")]
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.intp)]


def write_sorting(out: Out, sorting: Sorting) -> None:
    arrays = {
        name: value
        for name, value in (
            vars(sorting) | {f.name: getattr(sorting.groups, f.name) for f in fields(Groups)}
        ).items()
        if isinstance(value, np.ndarray)
    }
    write_marker(out, SORTINGS, {})
    write_group(
        out,
        f"{SORTINGS}/{sorting.name}",
        arrays,
        {"origin": sorting.origin._asdict(), "kinds": sorting.kinds},
    )


def read_sorting(out: Out, name: str) -> Sorting:
    group = open_group(out, f"{SORTINGS}/{name}")
    return Sorting(
        name,
        Origin(**group.attributes["origin"]),
        group.attributes["kinds"],
        Groups(*(group[field.name] for field in fields(Groups))),
        *(group[array] for array in ("pages", "shown", "thumbnails", "compared")),
    )


def last_sorting(out: Out) -> Sorting | None:
    """That of the last run that finished. One that is damaged is simply made again."""
    try:
        return read_sorting(out, name) if (name := out.note("published").get("sorting")) else None
    except DamagedError:
        return None
