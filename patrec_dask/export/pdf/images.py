"""A page of an image file as PDF images, with no loss: copied as stored where PDF has the codec."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
from PIL import Image, JpegImagePlugin, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from patrec_dask.archive.images import to_pixels
from patrec_dask.page import Box, Grey

_SPACES = {"L": "/DeviceGray", "1": "/DeviceGray", "RGB": "/DeviceRGB", "CMYK": "/Inks"}
_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_G4, _JPEG, _DEFLATE = 4, 7, 8  # TIFF compressions
_AS_IN_PNG = 15  # a predictor
_MOST_PIECES = 400  # strips or tiles; more would make a page slow to show


class Piece(NamedTuple):
    box: Box  # in the image as it is stored
    space: str  # `/Inks` is CMYK, which the file has to define
    bits: int
    entries: str  # the rest of the image's dictionary
    data: bytes


def stored_pieces(image: Image.Image, stream: IO[bytes]) -> list[Piece]:
    """The image's own compressed data, or nothing if a PDF cannot hold that."""
    if image.mode not in _SPACES or image.has_transparency_data:
        return []
    whole, space = Box(0, 0, *image.size), _SPACES[image.mode]
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return _tiff_pieces(image, stream)
    if image.format not in ("JPEG", "MPO", "JPEG2000", "PNG"):
        return []
    stream.seek(0)
    data = stream.read()
    if isinstance(image, JpegImagePlugin.JpegImageFile):
        inverted = " /Decode [1 0 1 0 1 0 1 0]" * (image.mode == "CMYK" and "adobe" in image.info)
        return [Piece(whole, space, 8, f"/Filter /DCTDecode{inverted}", data)]
    if image.format == "JPEG2000":
        return [Piece(whole, space, 8, "/Filter /JPXDecode", data)] if data[4:6] == b"jP" else []
    bits, is_interlaced = data[24], data[28]
    entries = _inflating(len(image.getbands()), bits, image.width)
    return [] if is_interlaced else [Piece(whole, space, bits, entries, b"".join(_png_data(data)))]


def repacked_image(image: Image.Image) -> Piece:
    """Decode an image and compress it again without loss."""
    if image.mode.startswith("I;16"):
        deep = np.asarray(image, np.uint32)
        # Ten or twelve bits are moved to the top of the sixteen, or the page would show black.
        deep <<= 16 - max(int(deep.max()).bit_length(), 1)
        return _deflated(deep.astype(">u2").view(np.uint8), image.size, "/DeviceGray", 16)
    if image.mode == "1":
        return _as_fax(image)
    if image.mode == "CMYK":
        return _deflated(np.asarray(image), image.size, "/Inks", 8)
    return repacked_pixels(to_pixels(image, colour=True))


def repacked_pixels(pixels: Grey) -> Piece:
    size = pixels.shape[1], pixels.shape[0]
    if (
        pixels.ndim == 3
        and (pixels[..., 0] == pixels[..., 1]).all()
        and (pixels[..., 0] == pixels[..., 2]).all()
    ):
        pixels = pixels[..., 0]
    if pixels.ndim == 2 and not (pixels + np.uint8(1) > 1).any():
        return _as_fax(Image.fromarray(pixels > 0))
    return _deflated(pixels, size, "/DeviceGray" if pixels.ndim == 2 else "/DeviceRGB", 8)


def _as_fax(bilevel: Image.Image) -> Piece:
    plain = bilevel.copy()  # without the source's tags, which Pillow would write again
    plain.info.clear()
    plain.save(tiff := io.BytesIO(), "TIFF", compression="group4", strip_size=2**31 - 1)
    return stored_pieces(Image.open(tiff), tiff)[0]


def _deflated(samples: Grey, size: tuple[int, int], space: str, bits: int) -> Piece:
    rows = samples.reshape(size[1], -1)
    filtered = np.full((len(rows), 1 + rows.shape[1]), 2, np.uint8)  # PNG's "up" filter
    filtered[:, 1:] = rows
    filtered[1:, 1:] -= rows[:-1]
    colours = rows.shape[1] * 8 // bits // size[0]
    packer = zlib.compressobj(
        strategy=zlib.Z_RLE
    )  # as small as a full search on scans, and far quicker
    data = packer.compress(filtered.data) + packer.flush()
    return Piece(Box(0, 0, *size), space, bits, _inflating(colours, bits, size[0]), data)


def _inflating(colours: int, bits: int, width: int, predictor: int = _AS_IN_PNG) -> str:
    parameters = (
        f"/Predictor {predictor} /Colors {colours} /BitsPerComponent {bits} /Columns {width}"
    )
    return f"/Filter /FlateDecode /DecodeParms << {parameters} >>"


def _tiff_pieces(image: TiffImagePlugin.TiffImageFile, stream: IO[bytes]) -> list[Piece]:
    tags, space = image.tag_v2, _SPACES[image.mode]
    compression, colours = tags.get(Tag.Compression), tags.get(Tag.PhotometricInterpretation)
    offsets = tags.get(Tag.TileOffsets) or tags.get(Tag.StripOffsets, ())
    counts = tags.get(Tag.TileByteCounts) or tags.get(Tag.StripByteCounts, ())
    bits, bands = tags.get(Tag.BitsPerSample, (1,)), len(image.getbands())
    can_copy = {_G4: (0, 1), _JPEG: (1, 2, 6), _DEFLATE: (0, 1, 2)}.get(compression or 0, ())
    is_plain = tags.get(Tag.PlanarConfiguration, 1) == 1 and len(bits) == bands and bits[0] <= 8
    if (
        colours not in can_copy
        or not is_plain
        or not 0 < len(offsets) == len(counts) <= _MOST_PIECES
    ):
        return []

    pieces = []
    for box, offset, count in zip(_tiff_boxes(tags), offsets, counts, strict=False):
        stream.seek(offset)
        data = stream.read(count)
        if compression == _JPEG:
            if tables := tags.get(Tag.JPEGTables):
                data = tables[:-2] + data[2:]  # less the one's end marker and the other's start
            box = Box(box.x, box.y, *Image.open(io.BytesIO(data), formats=["JPEG"]).size)
            entries = f"/Filter /DCTDecode /DecodeParms << /ColorTransform {int(colours == 6)} >>"
        elif compression == _G4:
            fax = f"/K -1 /Columns {box.width} /Rows {box.height}" + " /BlackIs1 true" * (
                colours == 1
            )
            entries = f"/Filter /CCITTFaxDecode /DecodeParms << {fax} >>"
        else:
            entries = _inflating(bands, bits[0], box.width, tags.get(Tag.Predictor, 1))
            entries += " /Decode [1 0]" * (colours == 0)
        if compression != _JPEG and tags.get(Tag.FillOrder) == 2:
            data = data.translate(_REVERSED_BITS)
        pieces.append(Piece(box, space, bits[0], entries, data))
    return pieces


def _tiff_boxes(tags: TiffImagePlugin.ImageFileDirectory_v2) -> Iterator[Box]:
    """Of each tile, which may overhang the page, or of each strip."""
    width, height = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    across = tags.get(Tag.TileWidth, width)
    down = tags.get(Tag.TileLength) or tags.get(Tag.RowsPerStrip, height)
    for y in range(0, height, down):
        for x in range(0, width, across):
            yield Box(x, y, across, down if Tag.TileLength in tags else min(down, height - y))


def _png_data(png: bytes) -> Iterator[bytes]:
    place = 8
    while place + 8 <= len(png):
        length, kind = struct.unpack_from(">I4s", png, place)
        if kind == b"IDAT":
            yield png[place + 8 : place + 8 + length]
        place += length + 12
