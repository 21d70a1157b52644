"""Turn transcriptions of some pages into labels."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from patrec_dask.archive.transcriptions import match_transcriptions
from patrec_dask.errors import UsageError
from patrec_dask.learn.transcribing import Aligned, Transcribed, align
from patrec_dask.page import BOX
from patrec_dask.store.labels import Label, Labels, Place
from patrec_dask.store.published import Published
from patrec_dask.store.verdicts import FinalPage


class Imported(NamedTuple):
    labels: list[Label]
    pages: int
    unused: list[str]  # transcriptions that match no page, or do not fit theirs


def transcription_labels(published: Published, folder: Path, labels: Labels) -> Imported:
    shelved = {page.entry.key: page for page in published.catalogue.pages if page.entry.shapes}
    matched, unused = match_transcriptions(folder, shelved)
    for whole in (t for t in matched if len(t.pages) > 1):
        raise UsageError(
            f"The transcription of {whole.file} is not parted into its {len(whole.pages)} pages; "
            "put a form feed between pages, or give a file a page, as NAME.0001.txt."
        )
    pages = [published.results.page(shelved[t.file, t.pages[0]]) for t in matched]
    given = [
        Transcribed(final.page, final.clusters, t.text)
        for final, t in zip(pages, matched, strict=True)
    ]
    found = [_labels_of(final, aligned) for final, aligned in zip(pages, align(given), strict=True)]
    unused += [final.entry.file for final, own in zip(pages, found, strict=True) if not own]
    said = {(label.kind, label.text, *label.places) for label in labels.in_force}
    new = [x for own in found for x in own if (x.kind, x.text, *x.places) not in said]
    return Imported(new, sum(map(bool, found)), unused)


def _labels_of(final: FinalPage, aligned: Aligned) -> list[Label]:
    page = final.entry.checksum, final.entry.number
    places = defaultdict(list)
    for row in np.flatnonzero(aligned.is_sure):
        places[aligned.texts[row]].append(Place(*page, *final.page.glyphs[[*BOX]][row].tolist()))
    boxes = {line.words[0].line: line.box for line in final.page.text_lines}
    return [
        *(Label("glyph", text, own, "transcription") for text, own in places.items()),
        *(
            Label("line", text, [Place(*page, *boxes[n])], "transcription")
            for n, text in aligned.lines.items()
            if n in boxes
        ),
    ]
