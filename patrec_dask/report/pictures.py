"""Small pictures, ready to embed."""

import base64
import io

import numpy as np
from PIL import Image

from patrec_dask.page import BOX, PICTURE, Grey, Page


def as_jpeg(pixels: Grey, longest_side: int) -> bytes:
    image = Image.fromarray(pixels)
    image.thumbnail((longest_side, longest_side), Image.Resampling.BOX, reducing_gap=1)
    image.save(stream := io.BytesIO(), "JPEG", quality=65)
    return stream.getvalue()


def glyph_sheet(glyphs: Grey) -> bytes:
    """A PNG of (rows, columns, 32, 32) pictures, in their four levels of ink on nothing."""
    rows, columns = glyphs.shape[:2]
    levels = glyphs.transpose(0, 2, 1, 3).reshape(rows * PICTURE, columns * PICTURE) >> 6
    image = Image.fromarray(levels)
    image.putpalette((28, 26, 22) * 4)
    image.save(
        stream := io.BytesIO(),
        "PNG",
        bits=2,
        transparency=bytes((0, 85, 170, 255)),
        compress_level=2,
    )
    return stream.getvalue()


def facsimile(page: Page, pictures: Grey) -> Grey:
    """A page drawn from its stored glyphs, for when its scan is not to be opened."""
    scale = min(1, 2000 / max(page.width, page.height))
    canvas = Image.new(
        "L", (max(1, round(page.width * scale)), max(1, round(page.height * scale))), 255
    )
    boxes = np.column_stack([page.glyphs[edge] for edge in BOX]) * scale
    for (x, y, width, height), picture in zip(
        boxes.round().astype(int).tolist(), pictures, strict=True
    ):
        ink = Image.fromarray(picture)
        if width and height and (inked := ink.getbbox()):
            canvas.paste(0, (x, y), ink.resize((width, height), Image.Resampling.BILINEAR, inked))
    return np.asarray(canvas)


def data_url(picture: bytes) -> str:
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
