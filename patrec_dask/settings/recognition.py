"""How a page is read, and how its glyphs are described."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from patrec_dask.settings.choices import Choices

Family = Literal[
    "embedding",
    "gradients",
    "sobel",
    "roberts",
    "kirsch",
    "pixels",
    "zones",
    "contour-directions",
    "skeleton-directions",
    "projections",
    "profiles",
    "contour-profiles",
    "mass-profiles",
    "crossings",
    "distances",
    "loci",
    "extended-loci",
    "vamvakas-65",
    "vamvakas-325",
    "kavallieratou",
    "uci-letter",
    "structure",
    "chain-codes",
    "dots",
    "fourier",
    "moments",
    "hu",
    "zernike-magnitude",
    "zernike-real",
    "zernike",
    "dct",
    "wavelets",
    "glcm",
    "edms",
    "glcm-edms",
    "robinson",
]


class Cleaning(Choices):
    grey: Literal["luminance", "lightest", "darkest"] = "luminance"
    """How colour becomes grey. `lightest` drops coloured stamps; `darkest` keeps pale inks."""
    denoising: Literal["none", "median", "gaussian", "bilateral", "opening", "closing"] = "none"
    """A filter against noise. The reader copes with ordinary specks by itself."""
    sharpening: Literal["none", "unsharp-mask", "laplacian"] = "none"
    """A filter against blur."""
    flattening: Literal["closing", "median", "none"] = "closing"
    """How the tone of the paper is found, to divide out stains and shadows."""
    binarisation: Literal["otsu", "sauvola", "isauvola", "stroke-edges"] = "otsu"
    """How ink is told from paper, to find the lines. The reader itself sees grey."""
    skew: Literal["projection", "hough", "correlation"] = "projection"
    """How the angle of the lines is measured."""
    slant: Literal["none", "upright-elements", "bozinovic-srihari"] = "none"
    """How leaning writing is stood upright. The reader knows italics as they are."""
    strokes: Literal["none", "thin", "even"] = "none"
    """Redraw the strokes one pixel wide, or with one pen."""
    remove_furniture: bool = True
    """Leave out rules, boxes, scanner borders and punch holes."""

    @property
    def needs_colour(self) -> bool:
        """Decoders give luminance by themselves, and faster."""
        return self.grey != "luminance"


class Layout(Choices):
    lines: Literal["chains", "smearing", "projection", "hough"] = "chains"
    """How letters are grouped into lines."""
    words: Literal["auto", "gaps", "smearing"] = "auto"
    """How words are parted. `auto` takes the reader's spaces, or gaps in an unknown script."""
    glyphs: Literal["auto", "reader", "components"] = "auto"
    """How glyphs are cut. `auto` cuts around the characters read, if the script is known."""


class Normalisation(Choices):
    size: Literal["none", "box", "stretch", "moments"] = "none"
    """How a glyph is brought to one size. With `none`, it keeps its size and place on the line."""
    slant: Literal["none", "moments"] = "none"
    """Whether each glyph is stood upright."""
    strokes: Literal["none", "thin", "even"] = "none"
    """Redraw the strokes one pixel wide, or with one pen."""


class Recognition(Choices):
    """All that decides what is stored of a page. A change here reads the archive again."""

    cleaning: Cleaning = Cleaning()
    layout: Layout = Layout()
    normalisation: Normalisation = Normalisation()
    features: tuple[Family, ...] = Field(default=("embedding", "gradients"), min_length=1)
    """The families of features that describe each glyph."""
    reader: Path | None = None
    """A reader made by `patrec train-reader`, in place of the one that is shipped."""
    handprint: Path | None = None
    """A classifier saved by `patrec evaluate`, to read what is hand-printed on forms."""
