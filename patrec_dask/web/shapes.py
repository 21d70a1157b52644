"""The API for naming clusters."""

import io
from collections import Counter
from typing import Annotated

import numpy as np
from fastapi import APIRouter, HTTPException, Path, Response
from PIL import Image, ImageDraw
from pydantic import BaseModel, Field

from patrec_dask.learn.atlas import EXEMPLARS
from patrec_dask.page import PICTURE
from patrec_dask.report.pictures import glyph_sheet
from patrec_dask.store.labels import Label, add_labels
from patrec_dask.store.pictures import unpack
from patrec_dask.teaching.naming import Classroom
from patrec_dask.teaching.tables import as_name
from patrec_dask.web.desk import Desk

Index = Annotated[int, Path(ge=0)]


class Name(BaseModel):
    cluster: int = Field(ge=0)
    text: str = Field(min_length=1)
    glyphs: list[Annotated[int, Field(ge=0)]] | None = Field(
        None, min_length=1
    )  # counted within the cluster
    one_by_one: bool = False


class Naming(BaseModel):
    atlas: str
    names: list[Name]


class Undoing(BaseModel):
    ids: list[str]


def shapes_api(desk: Desk) -> APIRouter:
    api = APIRouter(prefix="/api")

    def classroom_with(cluster: int = 0, glyph: int = 0) -> Classroom:
        classroom = desk.edition.classroom
        if cluster >= len(classroom.atlas) or glyph >= len(classroom.atlas.exemplars_of(cluster)):
            raise HTTPException(404, "There is no such cluster or glyph; reload the page.")
        return classroom

    @api.get("/clusters")
    def clusters() -> dict[str, object]:
        classroom, labels = classroom_with(), desk.labels
        atlas, names = classroom.atlas, classroom.names(labels)
        suspects, is_unknown = classroom.suspects(names), atlas.is_unknown_script
        is_named = names.is_taught | names.is_split
        rows = [
            {
                "id": c,
                "name": str(names.texts[c]) if names.is_taught[c] or not is_unknown[c] else None,
                "named": bool(is_named[c]),
                "split": bool(names.is_split[c]),
                "suspect": bool(suspects[c]),
                "size": round(atlas.sizes[c]),
                "glyphs": len(atlas.exemplars_of(c)),
            }
            for c in classroom.order_of_gain
        ]
        used = Counter(
            text for text in names.texts[names.is_taught].tolist() if text and not text.isascii()
        )
        return {
            "archive": desk.out.facts()["archive"].encode(errors="replace").decode(),
            "atlas": atlas.identity,
            "clusters": rows,
            "covered": float(atlas.sizes[is_named].sum() / atlas.sizes.sum()),
            "used": [text for text, _ in used.most_common(60)],
        }

    @api.get("/clusters/{cluster}")
    def details(cluster: Index) -> dict[str, object]:
        classroom = classroom_with(cluster)
        places = {
            classroom.place_of(e): n for n, e in enumerate(classroom.atlas.exemplars_of(cluster))
        }
        own: dict[int, str] = {}
        for label in desk.labels.in_force:
            if label.atlas == classroom.atlas.identity and label.cluster == cluster:
                own.clear()
            elif label.by == "person" and label.kind != "line" and not label.atlas:
                own |= {places[place]: label.text for place in label.places if place in places}
        branches = [
            [span.start, span.stop] for span in classroom.branches_over(cluster) if len(span) <= 60
        ]
        return {"branches": branches, "own": own}

    @api.get("/clusters/{cluster}/split")
    def split(cluster: Index) -> list[list[int]]:
        classroom = classroom_with(cluster)
        first = classroom.atlas.exemplars_of(cluster).start
        return [[exemplar - first for exemplar in side] for side in classroom.split(cluster)]

    @api.get("/clusters/{cluster}/glyphs.png")
    def glyphs(cluster: Index) -> Response:
        atlas = classroom_with(cluster).atlas
        own = unpack(atlas.pictures[atlas.exemplars_of(cluster)])
        row = np.zeros((1, EXEMPLARS, PICTURE, PICTURE), np.uint8)
        row[0, : len(own)] = own
        return Response(glyph_sheet(row), media_type="image/png")

    @api.get("/clusters/{cluster}/glyphs/{glyph}.jpg")
    def in_its_word(cluster: Index, glyph: Index) -> Response:
        classroom = classroom_with(cluster, glyph)
        place = classroom.place_of(classroom.atlas.exemplars_of(cluster)[glyph])
        page = desk.edition.page(place.checksum, place.page)
        scan = desk.scan(page)
        x, y, width, height = np.multiply(place[2:], scan.width / page.entry.width).tolist()
        reach = max(width, height, scan.width / 70)
        left, top = round(x + width / 2 - 5 * reach), round(y + height / 2 - 1.2 * reach)
        word = Image.new("RGB", (round(10 * reach), round(2.4 * reach)), "white")
        word.paste(scan, (-left, -top))
        ImageDraw.Draw(word, "RGBA").rectangle(
            (x - left - 1, y - top - 1, x - left + width, y - top + height), (255, 190, 0, 90)
        )
        word.save(stream := io.BytesIO(), "JPEG", quality=85)
        return Response(stream.getvalue(), media_type="image/jpeg")

    @api.post("/names")
    def name(naming: Naming) -> Undoing:
        if naming.atlas != classroom_with().atlas.identity:
            raise HTTPException(409, "A run has made new clusters; reload the page.")
        labels = []
        for given in naming.names:
            classroom = classroom_with(given.cluster, max(given.glyphs or [0]))
            text, own = (
                as_name(given.text, f"Cluster {given.cluster}"),
                classroom.atlas.exemplars_of(given.cluster),
            )
            if given.glyphs:
                labels.append(
                    classroom.name_part([own[n] for n in given.glyphs], text, given.one_by_one)
                )
            else:
                labels.append(classroom.name_cluster(given.cluster, text))
        add_labels(desk.out, labels)
        return Undoing(ids=[label.id for label in labels])

    @api.post("/undo")
    def undo(undoing: Undoing) -> None:
        known = {label.id for label in desk.labels.standing}
        add_labels(desk.out, [Label("undo", name) for name in undoing.ids if name in known])

    return api
