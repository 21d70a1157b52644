"""A font with one empty glyph that stands for any character."""

import io
from functools import cache

import pikepdf
from pikepdf import Dictionary, Name

ADVANCE, ASCENT, DESCENT = 0.5, 0.78, 0.22  # of the font's size
_EM = 1000
_NAME = "PatrecInvisible"


class InvisibleFont:
    """Characters get their codes as they are met; `finish` writes down which is which."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self.pdf = pdf
        self.codes: dict[str, str] = {}
        self.font = pdf.make_indirect(
            Dictionary(
                Type=Name.Font,
                Subtype=Name.Type0,
                BaseFont=Name(f"/{_NAME}"),
                Encoding=Name("/Identity-H"),
            )
        )

    def encode(self, text: str) -> str:
        codes = self.codes
        return "".join([codes.get(c) or codes.setdefault(c, f"{len(codes) + 1:04X}") for c in text])

    def finish(self) -> None:
        pdf, program = self.pdf, _program()
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=self.font.BaseFont,
            Flags=5,  # fixed pitch, symbolic
            FontBBox=[0, -round(DESCENT * _EM), round(ADVANCE * _EM), round(ASCENT * _EM)],
            ItalicAngle=0,
            Ascent=round(ASCENT * _EM),
            Descent=-round(DESCENT * _EM),
            CapHeight=round(ASCENT * _EM),
            StemV=80,
            FontFile2=pdf.make_stream(program, Length1=len(program)),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=self.font.BaseFont,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=pdf.make_indirect(descriptor),
            DW=round(ADVANCE * _EM),
            CIDToGIDMap=pdf.make_stream(b"\0\0" + b"\0\1" * len(self.codes)),
        )
        self.font.DescendantFonts = [pdf.make_indirect(glyphs)]
        self.font.ToUnicode = pdf.make_stream(self._to_unicode())

    def _to_unicode(self) -> bytes:
        pairs = [f"<{code}> <{c.encode('utf-16-be').hex()}>" for c, code in self.codes.items()]
        blocks = (
            pairs[start : start + 100] for start in range(0, len(pairs), 100)
        )  # the format's limit
        return "\n".join(
            [
                "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
                "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
                "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
                "1 begincodespacerange <0000> <FFFF> endcodespacerange",
                *(f"{len(block)} beginbfchar {' '.join(block)} endbfchar" for block in blocks),
                "endcmap CMapName currentdict /CMap defineresource pop end end",
            ]
        ).encode()


@cache
def _program() -> bytes:
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    ascent, descent, advance = (round(share * _EM) for share in (ASCENT, DESCENT, ADVANCE))
    # Some viewers size a selection by the outline, so it has two specks in opposite corners.
    pen = TTGlyphPen(None)
    for x, y in ((0, -descent), (advance - 1, ascent - 1)):
        pen.moveTo((x, y))
        pen.lineTo((x, y + 1))
        pen.lineTo((x + 1, y + 1))
        pen.closePath()
    builder = FontBuilder(_EM, isTTF=True)
    builder.updateHead(created=0, modified=0)
    builder.setupGlyphOrder([".notdef", "any"])
    builder.setupCharacterMap({})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "any": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (advance, 0), "any": (advance, 0)})
    builder.setupHorizontalHeader(ascent=ascent, descent=-descent)
    builder.setupNameTable({"familyName": _NAME, "styleName": "Regular", "psName": _NAME})
    builder.setupPost()
    builder.save(program := io.BytesIO())
    return program.getvalue()
