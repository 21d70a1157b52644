"""The API for naming kinds of page."""

import numpy as np
from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel

from patrec_dask.learn.pages import UNSURE
from patrec_dask.page import CERTAIN, LIKENESS, LIKENESS_LEVELS
from patrec_dask.report.pictures import as_jpeg
from patrec_dask.store.labels import add_labels
from patrec_dask.teaching.kinds import as_kind, name_group, name_page
from patrec_dask.web.desk import Desk
from patrec_dask.web.pages import named
from patrec_dask.web.shapes import Undoing

SHOWN = 8  # pages of each group


class Kind(BaseModel):
    text: str
    groups: str = ""  # their identity


def kinds_api(desk: Desk) -> APIRouter:
    api = APIRouter(prefix="/api/kinds")

    @api.get("")
    def listing() -> dict[str, object]:
        published, given = desk.edition.published, desk.labels.of_pages
        sorting, pages, identity = (
            published.sorting,
            published.catalogue.pages,
            published.sorting.groups_identity,
        )
        of_groups = {label.cluster: label.text for label in given if label.atlas == identity}
        of_pages = {label.places[0][:2]: label.text for label in given if label.kind == "page"}

        def shown(row: int) -> dict[str, object]:
            own = of_pages.get((pages[row].entry.checksum, pages[row].entry.number), "")
            confidence = sorting.pages["confidence"][row] / CERTAIN
            return named(pages[row]) | {
                "given": own,
                "kind": sorting.kind_of(row),
                "confidence": confidence,
            }

        groups = [
            {
                "group": group + 1,
                "size": size,
                "given": of_groups.get(group, ""),
                "pages": [*map(shown, sorting.members(group, SHOWN))],
            }
            for group, size in enumerate(np.bincount(sorting.pages["group"]).tolist())
            if size
        ]
        unsure = (
            np.flatnonzero(sorting.pages["kind"] == sorting.kinds.index(UNSURE))
            if sorting.kinds
            else np.zeros(0, int)
        )
        return {
            "identity": identity,
            "groups": groups,
            "unsure": {"size": len(unsure), "pages": [*map(shown, unsure[:SHOWN])]},
        }

    @api.get("/{checksum}/{number}/likeness.jpg")
    def likeness(checksum: str, number: int) -> Response:
        page = desk.edition.page(checksum, number)
        portrait = desk.edition.published.results.shard(page.shard).stored.portrait(page.place)
        return Response(
            as_jpeg(~(portrait.ink * (255 // (LIKENESS_LEVELS - 1))), LIKENESS),
            media_type="image/jpeg",
        )

    @api.post("/groups/{group}")
    def of_group(group: int, kind: Kind) -> Undoing:
        published = desk.edition.published
        if kind.groups != published.sorting.groups_identity:
            raise HTTPException(409, "A run has made new groups; reload the page.")
        add_labels(
            desk.out, [label := name_group(published, group, as_kind(kind.text, f"Group {group}"))]
        )
        return Undoing(ids=[label.id])

    @api.post("/{checksum}/{number}")
    def of_page(checksum: str, number: int, kind: Kind) -> Undoing:
        entry = desk.edition.page(checksum, number).entry
        add_labels(desk.out, [label := name_page(entry, as_kind(kind.text, f"Page {number}"))])
        return Undoing(ids=[label.id])

    return api
