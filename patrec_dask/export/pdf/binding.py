"""Bind the pages of an image file into a PDF/A-2b, writing each as it comes.

PDF libraries keep new images in memory until they save, so this writes the file itself.
"""

import zlib
from collections.abc import Iterable
from functools import cache
from typing import IO

import numpy as np
from PIL import Image, ImageCms, ImageOps

from patrec_dask.archive import documents
from patrec_dask.archive.images import ImageFile, orientation, tagged_dpi
from patrec_dask.export.document import SOFTWARE, as_text
from patrec_dask.export.pdf.images import Piece, repacked_image, repacked_pixels, stored_pieces
from patrec_dask.page import Page

USUAL_ASCENT = 8  # points, from the baseline to the top of tall letters
LONGEST_SIDE = 14_400  # points: the format's limit
# For each EXIF orientation, the matrix that takes the stored unit square to the shown one.
_TURNS = {
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}
# PDF/A forbids DeviceCMYK beside an RGB intent, so four inks are defined by how they look.
_INKS_TO_RGB = b"{1 exch sub" + 3 * b" 4 -1 roll 1 exch sub 1 index mul exch" + b" pop}"
_METADATA = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:pdfaid="http://www.aiim.org/pdfa/ns/id/"
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:pdf="http://ns.adobe.com/pdf/1.3/">
<pdfaid:part>2</pdfaid:part><pdfaid:conformance>B</pdfaid:conformance>
<dc:title><rdf:Alt><rdf:li xml:lang="x-default">{title}</rdf:li></rdf:Alt></dc:title>
<pdf:Producer>{software}</pdf:Producer>
</rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""


class _Writer:
    PAGES = "1 0 R"  # the page tree, which is written last

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.offsets = [0]
        stream.write(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")

    def add(self, entries: str, data: bytes | None = None, number: int = 0) -> str:
        """Write a dictionary, or a stream, and give the reference to it."""
        if not number:
            self.offsets.append(0)
            number = len(self.offsets)
        self.offsets[number - 1] = self.stream.tell()
        length = "" if data is None else f" /Length {len(data)}"
        self.stream.write(f"{number} 0 obj\n<< {entries}{length} >>\n".encode())
        if data is not None:
            self.stream.writelines((b"stream\n", data, b"\nendstream\n"))
        self.stream.write(b"endobj\n")
        return f"{number} 0 R"

    def close(self, root: str) -> None:
        start, size = self.stream.tell(), len(self.offsets) + 1
        table = "".join(f"{offset:010} 00000 n \n" for offset in self.offsets)
        trailer = f"trailer\n<< /Size {size} /Root {root} >>\nstartxref\n{start}\n%%EOF\n"
        self.stream.write(f"xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode())


def bind(
    source: documents.Document, pages: Iterable[tuple[int, Page]], title: str, target: IO[bytes]
) -> None:
    """`pages` are those that were read; any other keeps its place as an empty page."""
    writer, leaves = _Writer(target), {}
    for number, page in pages:
        leaves[number] = _add_page(writer, source, number, page)
    empty = f"/Type /Page /Parent {writer.PAGES} /MediaBox [0 0 595 842] /Resources << >>"
    kids = " ".join(leaves.get(number) or writer.add(empty) for number in range(1, len(source) + 1))
    writer.add(f"/Type /Pages /Count {len(source)} /Kids [{kids}]", number=1)

    xmp = _METADATA.format(title=as_text(title), software=SOFTWARE).encode()
    metadata = writer.add("/Type /Metadata /Subtype /XML", xmp)
    profile = writer.add("/N 3 /Filter /FlateDecode", _srgb())
    intent = "/Type /OutputIntent /S /GTS_PDFA1 /OutputConditionIdentifier (sRGB)"
    intent += f" /DestOutputProfile {profile}"
    writer.close(
        writer.add(
            f"/Type /Catalog /Pages {writer.PAGES} /Metadata {metadata}"
            f" /OutputIntents [<< {intent} >>]"
        )
    )


def page_size(page: Page, dpi: tuple[float, float] | None) -> tuple[float, float]:
    """In points. The resolution tag is believed only if the page and its letters come out sane."""
    aspect = dpi[0] / dpi[1] if dpi and 1 / 3.1 < dpi[0] / dpi[1] < 3.1 else 1
    width, height = page.width, page.height * aspect
    ascent = float(np.median(page.lines["ascent"])) * aspect if len(page.lines) >= 3 else None
    scale = 72 / dpi[0] if dpi else 0
    is_sane = 2 * 72 < max(width, height) * scale < 60 * 72
    if not is_sane or (ascent and not 3.8 < ascent * scale < 20):
        scale = USUAL_ASCENT / ascent if ascent else 842 / max(width, height)
    scale = min(scale, LONGEST_SIDE / max(width, height))
    return max(width * scale, 3), max(height * scale, 3)


def _add_page(writer: _Writer, source: documents.Document, number: int, page: Page) -> str:
    turn, profile = None, None
    if isinstance(source, ImageFile):
        image = source.frame(number)
        dpi, profile = tagged_dpi(image), image.info.get("icc_profile")
        if pieces := stored_pieces(image, source.stream):
            turn = orientation(image)
        else:
            pieces = [repacked_image(_as_shown(image))]
    else:
        scan = documents.draw(source, number, colour=True)
        dpi, pieces = scan.dpi, [repacked_pixels(scan.pixels)]

    width, height = page_size(page, dpi)
    across, down = (page.height, page.width) if turn in (5, 6, 7, 8) else (page.width, page.height)
    operators = [f"{width:.3f} 0 0 {height:.3f} 0 0 cm {_TURNS.get(turn or 1, '1 0 0 1 0 0')} cm"]
    space, images = _colour_space(writer, pieces[0], profile), []
    for index, (box, _, bits, entries, data) in enumerate(pieces):
        size = f"/Width {box.width} /Height {box.height} /BitsPerComponent {bits}"
        images.append(
            f"/Scan{index} "
            + writer.add(
                f"/Type /XObject /Subtype /Image {size} /ColorSpace {space} {entries}", data
            )
        )
        place = (
            box.width / across,
            0,
            0,
            box.height / down,
            box.x / across,
            1 - (box.y + box.height) / down,
        )
        operators.append(f"q {' '.join(f'{part:.7f}' for part in place)} cm /Scan{index} Do Q")
    content = writer.add("", "\n".join(["q", *operators, "Q"]).encode())
    return writer.add(
        f"/Type /Page /Parent {writer.PAGES} /MediaBox [0 0 {width:.3f} {height:.3f}]"
        f" /Resources << /XObject << {' '.join(images)} >> >> /Contents {content}"
    )


def _as_shown(image: Image.Image) -> Image.Image:
    return image if orientation(image) == 1 else ImageOps.exif_transpose(image)


def _colour_space(writer: _Writer, piece: Piece, profile: bytes | None) -> str:
    signature, colours = {
        "/DeviceGray": (b"GRAY", 1),
        "/DeviceRGB": (b"RGB ", 3),
        "/Inks": (b"CMYK", 4),
    }[piece.space]
    if profile and profile[16:20] == signature and piece.bits > 1:
        return f"[/ICCBased {writer.add(f'/N {colours}', profile)}]"
    if piece.space != "/Inks":
        return piece.space
    look = writer.add(
        "/FunctionType 4 /Domain [0 1 0 1 0 1 0 1] /Range [0 1 0 1 0 1]", _INKS_TO_RGB
    )
    return f"[/DeviceN [/Cyan /Magenta /Yellow /Black] /DeviceRGB {look}]"


@cache
def _srgb() -> bytes:
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    profile[24:36] = b"\x07\xd0\0\1\0\1\0\0\0\0\0\0"  # one date, so that every run writes the same
    return zlib.compress(profile)
