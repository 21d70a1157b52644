"""Every choice that a run takes: the one model behind the flags, the TOML file and the form."""

import hashlib
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from patrec_dask.errors import UsageError

Format = Literal["txt", "alto", "hocr", "page", "pdf"]
Family = Literal["embedding", "gradients"]


class _Choices(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Cleaning(_Choices):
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


class Layout(_Choices):
    lines: Literal["chains", "smearing", "projection", "hough"] = "chains"
    """How letters are grouped into lines."""
    words: Literal["auto", "gaps", "smearing"] = "auto"
    """How words are parted. `auto` takes the reader's spaces, or gaps in an unknown script."""
    glyphs: Literal["auto", "reader", "components"] = "auto"
    """How glyphs are cut. `auto` cuts around the characters read, if the script is known."""


class Recognition(_Choices):
    """All that decides what is stored of a page. A change here reads the archive again."""

    cleaning: Cleaning = Cleaning()
    layout: Layout = Layout()
    features: tuple[Family, ...] = Field(default=("embedding", "gradients"), min_length=1)
    """The families of features that describe each glyph."""
    reader: Path | None = None
    """A reader made by `patrec train-reader`, in place of the one that is shipped."""


class Learning(_Choices):
    """All that decides what is learned from the stored glyphs. A change here opens no scan."""

    components: int = Field(default=48, ge=2, le=512)
    """Principal components that glyphs are clustered on."""
    linkage: Literal["ward", "average", "complete", "single"] = "ward"
    """How the hierarchy joins clusters."""
    word_list: Path | None = None
    """A UTF-8 text file of words and names that the archive is likely to hold."""
    model: Path | None = None
    """A model that was taught on another archive, from `patrec model export`. OUT keeps it."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Fixes every random choice."""


class Settings(_Choices):
    export: tuple[Format, ...] = Field(default=("txt",), min_length=1)
    """The formats to write."""
    clusters: int | None = Field(default=None, ge=1, le=4096)
    """The number of glyph clusters. Left empty: as last asked, or by the archive's size."""
    workers: int | None = Field(default=None, ge=1, le=1024)
    """Processes on this machine. Left empty, one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler to use in place of this machine."""
    include: tuple[str, ...] = ()
    """Read only the files that match one of these patterns, such as `letters/*.tif`."""
    exclude: tuple[str, ...] = ()
    """Pass over the files that match one of these patterns."""
    relearn: bool = False
    """Make a new generation of clusters now, without waiting for the archive to grow."""
    allow_removals: bool = False
    """Go on even if most of the files of the last run have left the archive."""
    page_seconds: float = Field(default=120, gt=0, le=86_400)
    """The time after which a page is given up."""
    recognition: Recognition = Recognition()
    learning: Learning = Learning()


def load_settings(config: Path | None = None, **flags: object) -> Settings:
    """The settings of a TOML file, if any, overruled by the flags that are not None."""
    values: dict[str, Any] = {}
    try:
        if config:
            values = tomllib.loads(config.read_text("utf-8-sig"))
            _anchor_paths(values, config.parent)
        return Settings.model_validate(values | {k: v for k, v in flags.items() if v is not None})
    except OSError as error:
        raise UsageError(
            f"{config} cannot be opened ({error.strerror}); check its name."
        ) from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{config} is not UTF-8 text; save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{config} is not valid TOML: {error}; mend that line.") from error
    except ValidationError as error:
        source = f" in {config}" if flags.get(str(error.errors()[0]["loc"][0])) is None else ""
        raise UsageError(_explain(error, source)) from error


def fingerprint(*parts: object) -> str:
    """A short name for whatever decides a result, by which stale results are known."""
    return hashlib.sha256(repr(parts).encode("utf-8", "backslashreplace")).hexdigest()[:20]


def _anchor_paths(values: dict[str, Any], folder: Path) -> None:
    """Paths in a settings file start from that file."""
    for table, key in (("recognition", "reader"), ("learning", "word_list"), ("learning", "model")):
        if isinstance(values.get(table), dict) and isinstance(values[table].get(key), str):
            values[table][key] = (folder / Path(values[table][key]).expanduser()).resolve()


def _explain(error: ValidationError, source: str) -> str:
    problem = error.errors()[0]
    name = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] != "extra_forbidden":
        wanted = problem["msg"].replace("Input", "it").replace("a valid tuple", "a list")
        return f"The setting {name}{source} cannot be {problem['input']!r}: {wanted}."
    known = {path.rpartition(".")[2]: path for path in _names(Settings)}
    close = get_close_matches(name.rpartition(".")[2].lower(), known, 1)
    remedy = f"did you mean {known[close[0]]}?" if close else "see docs/settings.md."
    return f"There is no setting {name}{source}; {remedy}"


def _names(model: type[BaseModel]) -> list[str]:
    names = []
    for name, field in model.model_fields.items():
        inner = _names(type(field.default)) if isinstance(field.default, BaseModel) else []
        names += [name, *(f"{name}.{part}" for part in inner)]
    return names
