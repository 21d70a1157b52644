"""A line that a person has typed, as labels: the line itself, and the glyphs that it teaches."""

import unicodedata
from collections import defaultdict

from patrec_dask.learn.alignment import is_right_to_left, letters_of
from patrec_dask.page import BOX, Line
from patrec_dask.store.labels import Label, Place
from patrec_dask.store.verdicts import FinalPage


def line_labels(final: FinalPage, line: Line, typed: str) -> list[Label]:
    """A glyph is labelled only where the words, and then the letters, pair off one to one."""
    page, text = (
        (final.entry.checksum, final.entry.number),
        " ".join(unicodedata.normalize("NFC", typed).split()),
    )
    places = defaultdict(list)
    words = [list(word.glyphs) for word in line.words]
    if is_right_to_left(text) and not is_right_to_left(line.text):
        words = [rows[::-1] for rows in reversed(words)]
    if len(words) == len(text.split()) and final.entry.shapes:
        for rows, letters in zip(words, map(letters_of, text.split()), strict=True):
            for row, letter in zip(rows, letters, strict=True) if len(rows) == len(letters) else ():
                places[letter].append(Place(*page, *final.page.glyphs[[*BOX]][row].tolist()))
    glyphs = (Label("glyph", letter, own) for letter, own in places.items())
    return [Label("line", text, [Place(*page, *line.box)]), *glyphs]
