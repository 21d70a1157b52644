"""Every choice that a run takes."""

from typing import Literal, Self

from pydantic import Field, model_validator

from patrec_dask.settings.choices import Choices
from patrec_dask.settings.learning import Learning
from patrec_dask.settings.recognition import Recognition

Format = Literal["txt", "alto", "hocr", "page", "pdf"]


class Settings(Choices):
    export: tuple[Format, ...] = Field(default=("txt",), min_length=1)
    """The formats to write."""
    clusters: int | None = Field(default=None, ge=1, le=4096)
    """The number of glyph clusters. Left empty: as last asked, or by the archive's size."""
    page_groups: int | None = Field(default=None, ge=1, le=500)
    """The number of groups of like pages. Left empty: as last asked, or by the archive's size."""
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

    @model_validator(mode="after")
    def _network_has_pixels(self) -> Self:
        if self.learning.classifier == "cnn" and "pixels" not in self.recognition.features:
            raise ValueError('the cnn looks at pixels; add "pixels" to recognition.features')
        return self
