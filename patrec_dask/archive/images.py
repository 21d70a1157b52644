"""Image files, through Pillow."""

import warnings
from itertools import count
from typing import IO

import numpy as np
from PIL import Image, ImageOps, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from patrec_dask.archive import limits
from patrec_dask.page import Grey, Scan

# Only these decoders see a file: some of Pillow's others start outside programs.
FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "JPEG2000", "WEBP")
_REDUCED_COPY_OR_MASK = 0b101  # bits of a TIFF directory's NewSubfileType

Image.MAX_IMAGE_PIXELS = None  # `limits` holds ours
warnings.filterwarnings("ignore", module=r"PIL\.")  # remarks on odd metadata


class ImageFile:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.image = self._open()
        self.frames = self._tiff_pages() if self.image.format == "TIFF" else [0]

    def __len__(self) -> int:
        return len(self.frames)

    def frame(self, number: int) -> Image.Image:
        """A page as it is stored, not yet decoded."""
        if self.image.format == "TIFF":
            self.image.seek(self.frames[number - 1])
        else:
            self.image = self._open()
        limits.check_pixels(*self.image.size)
        return self.image

    def decode(self, number: int, colour: bool = False) -> Scan:
        image = self.frame(number)
        dpi = tagged_dpi(image)
        if not colour:
            image.draft("L", None)  # a JPEG's colour is then never decoded
        if orientation(image) != 1:
            image = ImageOps.exif_transpose(image)
        return Scan(to_pixels(image, colour), dpi)

    def _open(self) -> Image.Image:
        self.stream.seek(0)
        return Image.open(self.stream, formats=FORMATS)

    def _tiff_pages(self) -> list[int]:
        """The directories that are pages, rather than thumbnails or levels of a pyramid."""
        assert isinstance(self.image, TiffImagePlugin.TiffImageFile)
        pages: list[int] = []
        last_size = (0, 0)
        for frame in count():
            limits.check_pages(len(pages))
            try:
                self.image.seek(frame)
            except EOFError:
                break
            except (OSError, SyntaxError, TypeError, ValueError, KeyError):
                # A damaged directory is a page that will fail, and hides any after it.
                self.image = self._open()
                return [*pages, frame]
            tags, size = self.image.tag_v2, self.image.size
            is_halved = all(abs(a / 2 - b) <= 1 for a, b in zip(last_size, size, strict=True))
            is_level = is_halved and Tag.TileWidth in tags
            if not (is_level or tags.get(Tag.NewSubfileType, 0) & _REDUCED_COPY_OR_MASK):
                pages.append(frame)
            last_size = size
        return pages or [0]


def orientation(image: Image.Image) -> int:
    """The EXIF tag. Pillow would decode a whole PNG to look for one after its pixels."""
    exif = Image.Image.getexif(image) if image.format == "PNG" else image.getexif()
    return int(exif.get(Tag.Orientation, 1))


def tagged_dpi(image: Image.Image) -> tuple[float, float] | None:
    """Across and down the page as a viewer shows it."""
    across, down = map(float, image.info.get("dpi") or image.info.get("resolution") or (0, 0))
    if not (across > 0 and down > 0):
        return None
    is_on_its_side = orientation(image) in (5, 6, 7, 8)
    return (down, across) if is_on_its_side else (across, down)


def to_pixels(image: Image.Image, colour: bool) -> Grey:
    """Eight bits a sample, on white where the image is transparent."""
    if image.mode.startswith(("I", "F")):
        # Scanners put 10, 12 or 16 bits in these, so the brightest sample sets the scale.
        deep = np.asarray(image, np.float32)
        return np.asarray((deep.clip(0) * (255 / max(float(deep.max()), 1e-6))).astype(np.uint8))
    if image.mode == "LAB":
        return np.asarray(image.getchannel("L"))
    if image.has_transparency_data:
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        if layer.getchannel("A").getextrema() != (255, 255):
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), layer)
    mode = "RGB" if colour and image.mode not in ("1", "L", "LA") else "L"
    return np.asarray(image if image.mode == mode else image.convert(mode))
