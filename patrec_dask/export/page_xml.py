"""PAGE 2019, a file a page."""

from collections.abc import Iterator
from datetime import UTC, datetime

from patrec_dask.export.document import SOFTWARE, Document, Spelled, as_text, regions_of
from patrec_dask.learn.alignment import is_right_to_left
from patrec_dask.page import Line, Page, RegionKind

_NAMESPACE = "http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15"
_TYPES = {kind: kind.name.lower().replace("_", "-") for kind in RegionKind} | {
    RegionKind.TABLE: "other"
}


def page_xml(document: Document, number: int, page: Page, spelled: Spelled) -> bytes:
    regions, glyphs = list(regions_of(page)), _glyphs(spelled)
    # The schema demands a date. The scan's own keeps the file the same from run to run.
    date = datetime.fromtimestamp(int(document.shelved[0].entry.modified), UTC).isoformat()
    order = "".join(
        f'<RegionRefIndexed index="{n}" regionRef="r{n}"/>' for n, _, _, lines in regions if lines
    )
    parts = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<PcGts xmlns="{_NAMESPACE}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
        f' xsi:schemaLocation="{_NAMESPACE} {_NAMESPACE}/pagecontent.xsd">',
        f"<Metadata><Creator>{SOFTWARE}</Creator><Created>{date}</Created><LastChange>{date}</LastChange>",
        f'<MetadataItem type="imageProperties" name="sha256" value="{document.checksum}"/>',
        f'<MetadataItem type="imageProperties" name="page" value="{number}"/>',
        f'<MetadataItem type="processingStep" name="model" value="{document.model}"/></Metadata>',
        f'<Page imageFilename="{as_text(document.file)}"'
        f' imageWidth="{page.width}" imageHeight="{page.height}">',
        order and f'<ReadingOrder><OrderedGroup id="order">{order}</OrderedGroup></ReadingOrder>',
    ]
    for region, kind, box, lines in regions:
        if not lines:
            parts.append(f'<ImageRegion id="r{region}">{_outline(*box)}</ImageRegion>')
            continue
        text = "\n".join(as_text(line.text) for line in lines)
        direction = ' readingDirection="right-to-left"' * is_right_to_left(lines[0].text)
        table = ' custom="structure {type:table;}"' * (kind is RegionKind.TABLE)
        parts.append(
            f'<TextRegion id="r{region}" type="{_TYPES[kind]}"{direction}{table}>{_outline(*box)}'
        )
        for line in lines:
            parts += _line(line, glyphs)
        parts.append(f"<TextEquiv><Unicode>{text}</Unicode></TextEquiv></TextRegion>")
    parts.append("</Page></PcGts>\n")
    return "\n".join(filter(None, parts)).encode()


def _glyphs(spelled: Spelled) -> list[str]:
    columns = (
        spelled.texts,
        spelled.confidences,
        spelled.left,
        spelled.top,
        spelled.last_column,
        spelled.last_row,
    )
    return [
        text
        and f'<Glyph id="g{row}"><Coords points="{x},{y} {right},{y} {right},{low} {x},{low}"/>'
        f'<TextEquiv conf="{share}"><Unicode>{text}</Unicode></TextEquiv></Glyph>'
        for row, (text, share, x, y, right, low) in enumerate(zip(*columns, strict=True))
    ]


def _line(line: Line, glyphs: list[str]) -> Iterator[str]:
    baseline = '<Baseline points="{},{} {},{}"/>'.format(*line.baseline)
    yield f'<TextLine id="l{line.words[0].line}">{_outline(*line.box)}{baseline}'
    for word in line.words:
        yield f'<Word id="w{word.glyphs.start}">{_outline(*word.box)}'
        yield from glyphs[word.glyphs.start : word.glyphs.stop]
        yield f"{_says(word.text, round(word.confidence, 3))}</Word>"
    yield f"{_says(line.text, round(line.confidence, 3))}</TextLine>"


def _outline(x: int, y: int, width: int, height: int) -> str:
    left, top, right, bottom = str(x), str(y), str(x + width - 1), str(y + height - 1)
    return f'<Coords points="{left},{top} {right},{top} {right},{bottom} {left},{bottom}"/>'


def _says(text: str, confidence: float) -> str:
    return f'<TextEquiv conf="{confidence}"><Unicode>{as_text(text)}</Unicode></TextEquiv>'
