"""What was learned from the whole archive, frozen and numbered. The newest is the one in use."""

import json
from collections import Counter
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, NamedTuple, TypeVar, get_type_hints

import numpy as np

from patrec_dask.learn.model import Model
from patrec_dask.learn.scores import Scores
from patrec_dask.settings import fingerprint
from patrec_dask.store.folder import Folder
from patrec_dask.store.groups import Array, Group, find_group, open_group, write_group, write_marker
from patrec_dask.store.labels import Labels
from patrec_dask.store.models import Borrowed
from patrec_dask.store.out import GENERATIONS

Record = TypeVar("Record")


class Basis(NamedTuple):
    """What a generation was made from, as fingerprints, by which it is known to be out of date."""

    clustering: str  # the reader, the features and the settings of the clusters
    teaching: str  # the labels, the word list, the classifier, and any model from another archive
    known_glyphs: int
    unknown_glyphs: int
    clusters_asked: int | None


def teaching_of(labels: Labels, word_list: list[str], borrowed: Borrowed, method: object) -> str:
    return fingerprint(labels.identity, word_list, borrowed.model, method)


class PageName(NamedTuple):
    file: str
    checksum: str
    number: int


@dataclass(frozen=True)
class Generation:
    number: int
    basis: Basis
    model: Model | None  # None if the archive has no glyph to learn from
    exemplar_pages: dict[int, PageName]
    scores: Scores
    borrowed: Borrowed
    remark: str = ""

    @property
    def identity(self) -> str:
        return fingerprint(self.number, self.basis, self.model and self.model.atlas.identity)


def generation_path(number: int) -> str:
    return f"{GENERATIONS}/{number}"


def generation_numbers(folder: Folder) -> list[int]:
    """Of those that were committed, oldest first."""
    begun = sorted(int(name) for name in folder.children(GENERATIONS) if name.isdigit())
    return [number for number in begun if find_group(folder, f"{generation_path(number)}/model")]


def write_generation(folder: Folder, generation: Generation) -> None:
    arrays: dict[str, Array] = {}
    description = {
        "model": _take_apart(generation.model, "", arrays) if generation.model else None,
        "exemplar_pages": [*generation.exemplar_pages.items()],
        "scores": [generation.scores.pages, sorted(generation.scores.pairs.items())],
    }
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    path = generation_path(generation.number)
    folder.remove_tree(path)
    write_marker(folder, path, {})
    write_marker(folder, f"{path}/verdicts", {})
    facts = {
        "basis": generation.basis._asdict(),
        "borrowed": generation.borrowed._asdict(),
        "remark": generation.remark,
    }
    write_group(folder, f"{path}/model", arrays, facts)


def read_generation(folder: Folder, number: int) -> Generation:
    group = open_group(folder, f"{generation_path(number)}/model")
    description = json.loads(group["description"].tobytes())
    pages, pairs = description["scores"]
    return Generation(
        number,
        Basis(**group.attributes["basis"]),
        description["model"] and _put_together(Model, description["model"], "", group),
        {place: PageName(*name) for place, name in description["exemplar_pages"]},
        Scores(pages, Counter({(name, given): count for (name, given), count in pairs})),
        Borrowed(**group.attributes["borrowed"]),
        group.attributes["remark"],
    )


def newest_generation(folder: Folder) -> Generation | None:
    numbers = generation_numbers(folder)
    return read_generation(folder, numbers[-1]) if numbers else None


def _take_apart(record: Any, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """A model is data: its numbers go to `arrays`, and the rest is returned for JSON."""
    plain = {}
    for name in (field.name for field in fields(record)):
        value = getattr(record, name)
        if is_dataclass(value):
            plain[name] = _take_apart(value, f"{prefix}{name}.", arrays)
        elif not isinstance(value, np.ndarray):
            plain[name] = value
        elif value.dtype.kind == "U":
            plain[name] = value.tolist()
        else:
            arrays[prefix + name] = value
    return plain


def _put_together(kind: type[Record], plain: dict[str, Any], prefix: str, group: Group) -> Record:
    values: dict[str, Any] = {}
    for name, hint in get_type_hints(kind).items():
        if isinstance(hint, type) and is_dataclass(hint):
            values[name] = _put_together(hint, plain[name], f"{prefix}{name}.", group)
        elif name not in plain:
            values[name] = group[prefix + name]
        else:
            values[name] = (
                np.array(plain[name], str) if isinstance(plain[name], list) else plain[name]
            )
    return kind(**values)
