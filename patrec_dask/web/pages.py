"""The API for finding pages and correcting their lines."""

import io

from fastapi import APIRouter, HTTPException, Response
from pydantic import BaseModel, Field

from patrec_dask.archive.locations import printable
from patrec_dask.learn.corrections import line_at
from patrec_dask.page import Box
from patrec_dask.search.index import search
from patrec_dask.store.catalogue import Shelved
from patrec_dask.store.labels import add_labels
from patrec_dask.teaching.corrections import line_labels
from patrec_dask.web.desk import Desk
from patrec_dask.web.shapes import Undoing

LISTED = 100


class Typed(BaseModel):
    box: Box
    text: str = Field(max_length=2000, pattern=r"^[^\x00-\x1f\x7f]*$")


def pages_api(desk: Desk) -> APIRouter:
    api = APIRouter(prefix="/api/pages")

    @api.get("")
    def listing(query: str = "") -> list[dict[str, object]]:
        """The pages that hold the query; with none, the most doubtful."""
        edition = desk.edition
        if not query.strip():
            return [
                named(page) | {"confidence": rate} for rate, page in edition.worst_first[:LISTED]
            ]
        hits, pages = search(desk.out, query, LISTED)[1], edition.published.catalogue.pages
        files = {hit[0] for hit in hits}
        rows = (row for row, file in enumerate(pages.column("file")) if printable(file) in files)
        by_name = {
            (printable(p.entry.file), p.entry.number): p for p in map(pages.__getitem__, rows)
        }
        return [named(by_name[hit[:2]]) | {"snippet": hit[2:]} for hit in hits]

    @api.get("/{checksum}/{number}")
    def text(checksum: str, number: int) -> dict[str, object]:
        shelved = desk.edition.page(checksum, number)
        page = desk.edition.published.results.page(shelved).page
        boxes = [line.box for line in page.text_lines]
        typed = {
            line_at(Box(*place[2:]), boxes): label.text
            for label in desk.labels.in_force
            if label.kind == "line" and label.by == "person"
            for place in label.places
            if place[:2] == (checksum, number)
        }
        lines = [
            {
                "box": line.box,
                "typed": typed.get(n),
                "words": [(w.text, round(w.confidence, 2)) for w in line.words],
            }
            for n, line in enumerate(page.text_lines)
        ]
        return named(shelved) | {"width": page.width, "height": page.height, "lines": lines}

    @api.get("/{checksum}/{number}/scan.jpg")
    def scan(checksum: str, number: int) -> Response:
        desk.scan(desk.edition.page(checksum, number)).save(
            stream := io.BytesIO(), "JPEG", quality=80
        )
        return Response(stream.getvalue(), media_type="image/jpeg")

    @api.post("/{checksum}/{number}")
    def correct(checksum: str, number: int, typed: Typed) -> Undoing:
        final = desk.edition.published.results.page(desk.edition.page(checksum, number))
        lines = final.page.text_lines
        if (index := line_at(typed.box, [line.box for line in lines])) is None:
            raise HTTPException(409, "A run has changed this page; reload it.")
        labels = line_labels(final, lines[index], typed.text)
        add_labels(desk.out, labels)
        return Undoing(ids=[label.id for label in labels])

    return api


def named(page: Shelved) -> dict[str, object]:
    entry = page.entry
    return {
        "file": printable(entry.file),
        "number": entry.number,
        "path": f"{entry.checksum}/{entry.number}",
    }
