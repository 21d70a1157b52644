"""The way of one page: clean, lay out, read, cut, and put in reading order."""

from dataclasses import dataclass, replace

import numpy as np

from patrec_dask.layout.boxes import Boxes
from patrec_dask.layout.regions import Region, arrange
from patrec_dask.page import (
    CERTAIN,
    DOUBTFUL_PAGE,
    GLYPH,
    LINE,
    PICTURE,
    REGION,
    Finding,
    Floats,
    Grey,
    Integers,
    Page,
    RegionKind,
    Scan,
    Table,
    enclosing_boxes,
    make_table,
)
from patrec_dask.reader.model import Reader, load_reader
from patrec_dask.reader.strips import EMBEDDING_SIZE, HEIGHT
from patrec_dask.recognise.attempts import read_scan
from patrec_dask.recognise.cutting import cut_glyphs
from patrec_dask.recognise.reading import FAINT, Reading
from patrec_dask.recognise.sheet import Sheet, moved
from patrec_dask.settings import Recognition

PENCIL = 45  # grey levels below the paper, from which unmirrored writing is not show-through


@dataclass(frozen=True)
class Recognised:
    """A page, and for each of its glyphs the picture and the reader's embedding."""

    page: Page
    pictures: Grey
    embeddings: Grey
    spans: Integers  # (glyphs, 3): its band, and its first and last column in `strip`
    strip: Grey
    sheet: Sheet | None = None  # none, for a page that is born digital

    @classmethod
    def of_own_text(cls, page: Page) -> "Recognised":
        """For a page whose glyphs, if it has any, were not cut from a scan."""
        count = len(page.glyphs)
        pictures = np.zeros((count, PICTURE, PICTURE), np.uint8)
        return cls(
            page,
            pictures,
            np.zeros((count, EMBEDDING_SIZE), np.uint8),
            np.zeros((count, 3), np.int64),
            np.zeros((HEIGHT, 0), np.uint8),
        )


def recognise(scan: Scan, settings: Recognition, reader: Reader | None = None) -> Recognised:
    sheet, reading = read_scan(scan, settings, reader or load_reader(settings.reader))
    return replace(record(scan, sheet, reading, settings), sheet=sheet)


def record(scan: Scan, sheet: Sheet, reading: Reading | None, settings: Recognition) -> Recognised:
    """Put a reading in order, and in the pixels of the source."""
    height, width = scan.pixels.shape[:2]
    cutting = cut_glyphs(reading, settings.layout) if reading and reading.is_text.any() else None
    if not reading or not cutting or not len(cutting.characters):
        return Recognised.of_own_text(Page(width, height, finding=_why_empty(sheet, reading)))

    characters, to_source = cutting.characters, reading.sheet.to_source
    kept = np.unique(characters.line)
    bands = [reading.survey.bands[band] for band in kept]
    regions, capitals = arrange(bands, [reading.texts[band] for band in kept], reading.survey)
    rows = [row for region in regions for row in region.rows]

    band = np.searchsorted(kept, characters.line)
    order = np.argsort(np.argsort(np.concatenate(rows))[band], kind="stable")
    band, characters = band[order], characters[order]
    line_of = {member: line for line, row in enumerate(rows) for member in row}
    line = np.array([line_of[member] for member in range(len(bands))])[band]
    follows_capital = np.append(False, np.isin(band[:-1], [*capitals]) & (np.diff(line) == 0))
    word = np.cumsum(characters.starts_word & ~follows_capital) - 1
    glyphs = make_table(
        GLYPH,
        np.column_stack(
            [
                line,
                word,
                in_source(cutting.boxes[order], to_source, width, height),
                characters.code,
                np.round(characters.chance * CERTAIN),
                characters.rival,
                np.round(characters.rival_chance * CERTAIN),
            ]
        ),
    )

    region_of = np.repeat(np.arange(len(regions)), [len(region.rows) for region in regions])
    starts = [(bands[row[0]].x[0], bands[row[row[0] in capitals]].y[0]) for row in rows]
    ends = [(bands[row[-1]].x[-1], bands[row[-1]].y[-1]) for row in rows]
    baselines = [
        moved(np.array(end), to_source).clip(0, (width - 1, height - 1)) for end in (starts, ends)
    ]
    ascents = np.array([bands[row[-1]].ascent for row in rows]) * np.hypot(*to_source[:2, 1])
    lines = make_table(LINE, np.column_stack([region_of, *baselines, ascents]).round())

    found = reading.survey.pictures
    is_headline = found.lie_within(Boxes.from_rows([band.edges for band in bands]))
    pictures = in_source(found[~is_headline], to_source, width, height)
    page = Page(width, height, _region_table(regions, glyphs, lines, pictures), lines, glyphs)
    if reading.is_unknown_script:
        page.finding = Finding.UNKNOWN_SCRIPT
    elif reading.has_unread_lines:
        page.finding = Finding.PARTLY_READ
    elif (page.confidence or 0) < DOUBTFUL_PAGE:
        page.finding = Finding.DOUBTFUL
    embeddings = reading.frames.embedding[characters.frame]
    return Recognised(
        page, cutting.pictures[order], embeddings, cutting.spans[order], reading.strip.ink
    )


def in_source(boxes: Boxes, to_source: Floats, width: int, height: int) -> Floats:
    """Rows of x, y, width and height that hold the turned boxes, and lie inside the page."""
    centres = moved(np.column_stack([boxes.x, boxes.y]), to_source)
    halves = np.column_stack([boxes.width, boxes.height]) @ np.abs(to_source[:2, :2]).T / 2
    near = np.round(centres - halves).clip(0, (width - 1, height - 1))
    far = np.round(centres + halves).clip(near + 1, (width, height))
    return np.hstack([near, far - near])


def _region_table(regions: list[Region], glyphs: Table, lines: Table, pictures: Floats) -> Table:
    firsts = np.flatnonzero(np.diff(lines["region"][glyphs["line"]], prepend=-1))
    kinds = [region.kind for region in regions] + [RegionKind.PICTURE] * len(pictures)
    return make_table(
        REGION, np.column_stack([kinds, np.vstack([enclosing_boxes(glyphs, firsts), pictures])])
    )


def _why_empty(sheet: Sheet, reading: Reading | None) -> Finding:
    """Specks, show-through and the scanner's borders leave a page blank; other ink is flagged."""
    marks, (ink, paper) = sheet.marks, sheet.tones
    height, width = marks.ink.shape
    boxes = marks.boxes
    is_inside = (np.abs(boxes.x / width - 0.5) < 0.42) & (np.abs(boxes.y / height - 0.5) < 0.44)
    is_frame = marks.areas < 0.05 * boxes.width * boxes.height
    is_speck = np.maximum(boxes.width, boxes.height) < max(height, width) / 200
    inked = (
        marks.areas[is_inside & (~is_speck | marks.in_half_tone) & ~is_frame].sum() / marks.ink.size
    )
    # Mirrored text as black as print is more likely film that was scanned from the wrong side.
    faintest = FAINT
    if reading and reading.looks_foreign:
        faintest = 2 * FAINT if reading.is_mirrored else PENCIL
    return Finding.NO_TEXT if inked > 0.001 and paper - ink > faintest else Finding.NONE
