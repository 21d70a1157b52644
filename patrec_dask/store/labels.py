"""Labels: the only thing under OUT that cannot be computed again.

They belong to places on pages, so they outlive clusters, settings and readers. Each action is
one new file in `labels/`, and no file is ever changed or removed: an undoing is a label too.
"""

import json
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from patrec_dask.errors import StoreError
from patrec_dask.learn.naming import Lessons, Source
from patrec_dask.page import BOX, Integers, Table
from patrec_dask.settings import fingerprint
from patrec_dask.store.folder import Folder
from patrec_dask.store.out import FORMAT_VERSION, LABELS

NOISE = "<noise>"  # how users write the empty text
SAME_GLYPH = 0.55  # the overlap, as intersection over union, at which two boxes are one glyph

Author = Literal["person", "transcription"]
Kind = Literal["cluster", "glyph", "line", "page", "group", "undo"]


class Place(NamedTuple):
    checksum: str  # SHA-256 of the source file
    page: int
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Label:
    kind: Kind
    text: str  # empty for noise; for an undoing, the id of the label undone
    places: Sequence[Place] = ()
    by: Author = "person"
    atlas: str = ""  # with `cluster`: what a person had before them when naming a cluster or group
    cluster: int = -1
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))
    id: str = field(default_factory=lambda: uuid.uuid4().hex)


class Mark(NamedTuple):
    """One place of one label."""

    lesson: int  # an index into the labels in force
    label: Label
    place: Place


class Labels:
    """Every label ever given, oldest first."""

    def __init__(self, history: Iterable[Label] = ()) -> None:
        self.history = sorted(
            {label.id: label for label in history}.values(), key=lambda x: (x.time, x.id)
        )
        undone = {label.text for label in self.history if label.kind == "undo"}
        self.standing = [x for x in self.history if x.kind != "undo" and x.id not in undone]
        self.of_pages = [x for x in self.standing if x.kind in ("page", "group")]  # their kinds
        self.in_force = [x for x in self.standing if x.kind not in ("page", "group")]  # the text's

    @classmethod
    def load(cls, out: Folder) -> "Labels":
        return cls(label for name in label_files(out) for label in read_label_file(out, name))

    @cached_property
    def identity(self) -> str:
        return fingerprint([label.id for label in self.in_force])

    @cached_property
    def by_page(self) -> dict[tuple[str, int], list[Mark]]:
        """The marks on each page, by checksum and number, with the weightiest last."""
        marks: dict[tuple[str, int], list[Mark]] = defaultdict(list)
        weight = {("transcription", "glyph"): 0, ("person", "cluster"): 1}
        for index, label in sorted(
            enumerate(self.in_force), key=lambda x: weight.get((x[1].by, x[1].kind), 2)
        ):
            bare = Label(label.kind, label.text, (), label.by, time=label.time, id=label.id)
            for place in label.places:
                marks[place.checksum, place.page].append(Mark(index, bare, place))
        return dict(marks)

    def lessons(self, atlas: str) -> Lessons:
        labels = self.in_force
        return Lessons(
            texts=np.array([label.text if label.kind != "line" else "" for label in labels], str),
            sources=np.array([Source[label.by.upper()] for label in labels], np.int64),
            is_of_cluster=np.array([label.kind == "cluster" for label in labels], bool),
            clusters=np.array([x.cluster if x.atlas == atlas else -1 for x in labels], np.int64),
        )


def add_labels(out: Folder, labels: Sequence[Label]) -> None:
    """When this returns, the labels are on the disk."""
    if labels:
        content = {"format_version": FORMAT_VERSION, "labels": [asdict(label) for label in labels]}
        name = f"{LABELS}/{time.time_ns()}-{uuid.uuid4().hex[:8]}.json"
        out.write(name, json.dumps(content, ensure_ascii=False).encode(), durable=True)


def label_files(out: Folder) -> list[str]:
    return [name for name in out.children(LABELS) if name.endswith(".json") and name[0] != "."]


def read_label_file(out: Folder, name: str) -> list[Label]:
    try:
        entries = json.loads(out.read(f"{LABELS}/{name}") or b"")["labels"]
        return [Label(**e | {"places": [Place(*place) for place in e["places"]]}) for e in entries]
    except (ValueError, KeyError, TypeError) as error:
        raise StoreError(
            f"{out.name}/{LABELS}/{name} is damaged; restore it from a backup, or move it away "
            "to go on without its labels."
        ) from error


def match_glyphs(marks: Sequence[Mark], glyphs: Table) -> Integers:
    """For each glyph, the index of the weightiest label on it, or -1."""
    labels = np.full(len(glyphs), -1)
    marks = [mark for mark in marks if mark.label.kind != "line"]
    if not marks or not len(glyphs):
        return labels
    from scipy.spatial import KDTree

    theirs = np.array([mark.place[2:] for mark in marks], np.float64)
    ours = np.column_stack([glyphs[edge] for edge in BOX]).astype(np.float64)
    nearest = KDTree(ours[:, :2] + ours[:, 2:] / 2).query(theirs[:, :2] + theirs[:, 2:] / 2)[1]
    near = ours[nearest]
    sides = np.minimum(near[:, :2] + near[:, 2:], theirs[:, :2] + theirs[:, 2:]) - np.maximum(
        near[:, :2], theirs[:, :2]
    )
    shared = sides.clip(0).prod(axis=1)
    is_same = shared >= SAME_GLYPH * (
        near[:, 2:].prod(axis=1) + theirs[:, 2:].prod(axis=1) - shared
    )
    labels[nearest[is_same]] = np.array([mark.lesson for mark in marks])[is_same]
    return labels
