"""ALTO 4.4, a file a page."""

from collections.abc import Iterator

from patrec_dask import __version__
from patrec_dask.export.document import Document, Spelled, as_text, broken_words, regions_of
from patrec_dask.page import Box, Line, Page, RegionKind

_NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
_SCHEMA = "http://www.loc.gov/standards/alto/v4/alto-4-4.xsd"


def alto(document: Document, number: int, page: Page, spelled: Spelled) -> bytes:
    regions = list(regions_of(page))
    tags = "".join(
        f'<LayoutTag ID="{k.name.lower()}" LABEL="{k.name.lower()}"/>' for k in RegionKind
    )
    order = "".join(f'<ElementRef ID="o{n}" REF="r{n}"/>' for n, _, _, lines in regions if lines)
    confidence = "" if page.confidence is None else f' PC="{page.confidence:.3f}"'
    parts = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<alto xmlns="{_NAMESPACE}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
        f' xsi:schemaLocation="{_NAMESPACE} {_SCHEMA}" SCHEMAVERSION="4.4">',
        "<Description><MeasurementUnit>pixel</MeasurementUnit>",
        f"<sourceImageInformation><fileName>{as_text(document.file)}</fileName>",
        f'<fileIdentifier fileIdentifierLocation="SHA-256">{document.checksum}</fileIdentifier>',
        '</sourceImageInformation><Processing ID="ocr">',
        f"<processingStepSettings>{document.model}</processingStepSettings>",
        "<processingSoftware><softwareName>patrec</softwareName>",
        f"<softwareVersion>{__version__}</softwareVersion></processingSoftware>",
        f"</Processing></Description><Tags>{tags}</Tags>",
        order and f'<ReadingOrder><OrderedGroup ID="order">{order}</OrderedGroup></ReadingOrder>',
        f'<Layout><Page ID="p{number}" PHYSICAL_IMG_NR="{number}" WIDTH="{page.width}"'
        f' HEIGHT="{page.height}"{confidence}>',
        f"<PrintSpace {_place(Box(0, 0, page.width, page.height))}>",
    ]
    writer = _LineWriter(page, spelled)
    for region, kind, box, lines in regions:
        element = "TextBlock" if lines else "Illustration"
        parts.append(f'<{element} ID="r{region}" TAGREFS="{kind.name.lower()}" {_place(box)}>')
        for line in lines:
            parts += writer.write(line)
        parts.append(f"</{element}>")
    parts.append("</PrintSpace></Page></Layout></alto>\n")
    return "\n".join(filter(None, parts)).encode()


class _LineWriter:
    def __init__(self, page: Page, spelled: Spelled) -> None:
        columns = (
            spelled.texts,
            spelled.confidences,
            spelled.left,
            spelled.top,
            spelled.width,
            spelled.height,
        )
        self.glyphs = [
            f'<Glyph CONTENT="{text}" GC="{share}" HPOS="{x}" VPOS="{y}" WIDTH="{w}" HEIGHT="{h}"/>'
            for text, share, x, y, w, h in zip(*columns, strict=True)
        ]
        for row, text in enumerate(page.spellings):
            if len(text) != 1 or not text.isprintable():  # the schema allows just one character
                rest = self.glyphs[row].partition('" GC=')[2]
                self.glyphs[row] = "".join(
                    f'<Glyph CONTENT="{as_text(c)}" GC={rest}' for c in text if c.isprintable()
                )
        # The hyphen stays in CONTENT, where every reader of ALTO looks, rather than in a HYP.
        self.hyphenation = {
            part.glyphs: f' SUBS_TYPE="HypPart{side}" SUBS_CONTENT="{as_text(whole)}"'
            for first, second, whole in broken_words(page)
            for side, part in ((1, first), (2, second))
        }

    def write(self, line: Line) -> Iterator[str]:
        baseline = "{},{} {},{}".format(*line.baseline)
        yield f'<TextLine ID="l{line.words[0].line}" BASELINE="{baseline}" {_place(line.box)}>'
        for word in line.words:
            space = "" if word is line.words[0] else "<SP/>"
            yield (
                f'{space}<String ID="w{word.glyphs.start}" CONTENT="{as_text(word.text)}"'
                f' WC="{word.confidence:.3f}" {_place(word.box)}'
                f"{self.hyphenation.get(word.glyphs, '')}>"
            )
            yield from self.glyphs[word.glyphs.start : word.glyphs.stop]
            yield "</String>"
        yield "</TextLine>"


def _place(box: Box) -> str:
    return 'HPOS="{}" VPOS="{}" WIDTH="{}" HEIGHT="{}"'.format(*box)
