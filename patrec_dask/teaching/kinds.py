"""Names for kinds of page, given to single pages or to whole groups."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from patrec_dask.archive.locations import printable
from patrec_dask.errors import UsageError
from patrec_dask.learn.pages import UNSURE
from patrec_dask.store.entries import PageEntry
from patrec_dask.store.labels import Label, Labels, Place
from patrec_dask.store.published import Published
from patrec_dask.teaching.tables import LONGEST_KIND, Row, as_name, as_number

STANDING_FOR_A_GROUP = 12  # pages, through which its name outlives it


def as_kind(typed: str, where: str) -> str:
    """Letter case and spacing make no other kind."""
    kind = as_name(" ".join(typed.lower().split()), where, LONGEST_KIND)
    if kind in ("", UNSURE):
        raise UsageError(
            f"{where}: {typed!r} is no name for a kind of page; give one such as letter."
        )
    return kind


def name_page(entry: PageEntry, kind: str) -> Label:
    return Label("page", kind, [_place(entry)])


def name_group(published: Published, group: int, kind: str) -> Label:
    """Groups count from 1 here, as users see them."""
    sorting, pages = published.sorting, published.catalogue.pages
    if not len(rows := sorting.members(group - 1, STANDING_FOR_A_GROUP)):
        raise UsageError(
            f"There is no group {group}; take the numbers from pages.csv as it is now."
        )
    places = [_place(pages[row].entry) for row in rows]
    return Label("group", kind, places, atlas=sorting.groups_identity, cluster=group - 1)


def kind_labels(rows: list[Row], published: Published, labels: Labels) -> list[Label]:
    """Those that say something new."""
    given: dict[object, Label] = {}
    for where, label in _labels_in(rows, published):
        if given.setdefault(key := _subject(label), label).text != label.text:
            raise UsageError(f"{where}: this was named {given[key].text!r} above; keep one name.")
    said = {_subject(label): label.text for label in labels.of_pages}
    return [label for key, label in given.items() if said.get(key) != label.text]


def _labels_in(rows: list[Row], published: Published) -> Iterator[tuple[str, Label]]:
    files = defaultdict(list)
    for place, (entry, _, _) in enumerate(published.catalogue.pages):
        files[_as_typed(entry.file)].append((place, entry))
    for where, cells in rows:
        typed = cells.get("kind") or cells.get("label", "")
        if typed.casefold() in ("", UNSURE):
            continue
        kind = as_kind(typed, where)
        if not cells.get("file"):
            try:
                yield where, name_group(published, as_number(cells.get("group", "")), kind)
            except UsageError as error:
                raise UsageError(f"{where}: {error}") from error
            continue
        own = files.get(_as_typed(cells["file"]), [])
        own = [page for page in own if printable(page[1].file) == cells["file"]] or own
        own = [
            page
            for page in own
            if not cells.get("page") or page[1].number == as_number(cells["page"])
        ]
        if len({entry.file for _, entry in own}) != 1:
            raise UsageError(
                f"{where}: no such page of {cells['file']} was read; name it as pages.csv does."
            )
        for place, entry in own:
            # In pages.csv itself, only what was changed is a person's word.
            if "kind_confidence" not in cells or kind != published.sorting.kind_of(place):
                yield where, name_page(entry, kind)


def _subject(label: Label) -> object:
    return (label.atlas, label.cluster) if label.kind == "group" else label.places[0][:2]


def _as_typed(file: str) -> str:
    return unicodedata.normalize("NFC", printable(file)).replace("\\", "/").casefold()


def _place(entry: PageEntry) -> Place:
    return Place(entry.checksum, entry.number, 0, 0, entry.width, entry.height)
