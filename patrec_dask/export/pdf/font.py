"""A font of empty glyphs, one for each width, that stand for any character.

With a choice of widths, one string can fit every word of a line. Viewers keep the words of one
string in order, however the line is turned.
"""

import io
import zlib
from functools import cache

import pikepdf
from pikepdf import Dictionary, Name

from patrec_dask.errors import UnreadableError

ASCENT, DESCENT = 0.78, 0.22  # of the font's size
STEP, WIDTHS = 0.04, 50  # glyph n is n steps wide
_EM = 1000
_NAME = "PatrecInvisible"


class _Codes(dict[int, str]):
    """For `str.translate`: the code of each character at one width, given when it is first met."""

    def __init__(self, steps: int, glyphs: list[tuple[str, int]]) -> None:
        self.steps, self.glyphs = steps, glyphs

    def __missing__(self, code_point: int) -> str:
        self.glyphs.append((chr(code_point), self.steps))
        if len(self.glyphs) > 0xFFFF:
            raise UnreadableError("has more kinds of character than a PDF font holds; split it")
        return self.setdefault(code_point, f"{len(self.glyphs):04X}")


class InvisibleFont:
    """Characters get their codes as they are met; `finish` writes down which is which."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self.pdf = pdf
        self.glyphs: list[tuple[str, int]] = []  # the character and width of codes 1, 2, ...
        self._codes = [_Codes(steps, self.glyphs) for steps in range(WIDTHS + 1)]
        self.font = pdf.make_indirect(
            Dictionary(
                Type=Name.Font,
                Subtype=Name.Type0,
                BaseFont=Name(f"/{_NAME}"),
                Encoding=Name("/Identity-H"),
            )
        )

    def encode(self, text: str, width: float) -> tuple[str, float]:
        """The codes for a text of about this width, in font sizes; and the width that it gets."""
        steps = min(max(round(width / len(text) / STEP), 1), WIDTHS)
        return text.translate(self._codes[steps]), len(text) * steps * STEP

    def finish(self) -> None:
        pdf, program = self.pdf, _program()
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=self.font.BaseFont,
            Flags=4,  # symbolic
            FontBBox=[0, -round(DESCENT * _EM), round(WIDTHS * STEP * _EM), round(ASCENT * _EM)],
            ItalicAngle=0,
            Ascent=round(ASCENT * _EM),
            Descent=-round(DESCENT * _EM),
            CapHeight=round(ASCENT * _EM),
            StemV=80,
            FontFile2=packed(pdf, program, Length1=len(program)),
        )
        glyphs = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=self.font.BaseFont,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            FontDescriptor=pdf.make_indirect(descriptor),
            W=[1, [round(steps * STEP * _EM) for _, steps in self.glyphs]],
            CIDToGIDMap=packed(
                pdf, b"".join(n.to_bytes(2) for n in (0, *(n for _, n in self.glyphs)))
            ),
        )
        self.font.DescendantFonts = [pdf.make_indirect(glyphs)]
        self.font.ToUnicode = packed(pdf, self._to_unicode())

    def _to_unicode(self) -> bytes:
        pairs = [
            f"<{n:04X}> <{c.encode('utf-16-be').hex()}>" for n, (c, _) in enumerate(self.glyphs, 1)
        ]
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


def packed(pdf: pikepdf.Pdf, data: bytes, **entries: int) -> pikepdf.Stream:
    return pdf.make_stream(zlib.compress(data), Filter=Name.FlateDecode, **entries)


@cache
def _program() -> bytes:
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    ascent, descent = round(ASCENT * _EM), round(DESCENT * _EM)
    advances = {".notdef": _EM} | {f"w{n}": round(n * STEP * _EM) for n in range(1, WIDTHS + 1)}

    def outline(advance: int) -> object:
        """Some viewers size a selection by the outline, so it has specks in opposite corners."""
        pen = TTGlyphPen(None)
        for x, y in ((0, -descent), (advance - 1, ascent - 1)):
            pen.moveTo((x, y))
            pen.lineTo((x, y + 1))
            pen.lineTo((x + 1, y + 1))
            pen.closePath()
        return pen.glyph()

    builder = FontBuilder(_EM, isTTF=True)
    builder.updateHead(created=0, modified=0)
    builder.setupGlyphOrder([*advances])
    builder.setupCharacterMap({})
    builder.setupGlyf({name: outline(advance) for name, advance in advances.items()})
    builder.setupHorizontalMetrics({name: (advance, 0) for name, advance in advances.items()})
    builder.setupHorizontalHeader(ascent=ascent, descent=-descent)
    builder.setupNameTable({"familyName": _NAME, "styleName": "Regular", "psName": _NAME})
    builder.setupPost(keepGlyphNames=False)
    builder.save(program := io.BytesIO())
    return program.getvalue()
