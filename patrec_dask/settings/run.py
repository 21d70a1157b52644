"""Every choice that a run takes."""

import re
from datetime import time
from typing import Literal, Self
from zoneinfo import available_timezones

from pydantic import Field, JsonValue, field_validator, model_validator

from patrec_dask.settings.choices import Choices
from patrec_dask.settings.learning import Learning
from patrec_dask.settings.recognition import Recognition

Format = Literal["txt", "alto", "hocr", "page", "pdf"]
Cluster = Literal["local", "slurm", "pbs", "lsf", "sge"]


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
    cluster: Cluster = "local"
    """Where to start workers, if no scheduler is given. A queue gets up to `workers` of them."""
    cluster_options: dict[str, JsonValue] = Field(default_factory=dict)
    """For a queue: the arguments of dask-jobqueue, such as `queue`, `cores` and `memory`."""
    stop_by: time | None = None
    """The hour by which to have published what was read. The next run carries on."""
    timezone: str | None = None
    """Of that hour, such as Europe/Oslo. Left empty, the machine's."""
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

    @field_validator("stop_by", mode="before")
    @classmethod
    def _hour_as_typed(cls, hour: object) -> object:
        """6:30 is 06:30, and a form's empty box is none."""
        return re.sub(r"^(\d):", r"0\1:", hour.strip()) or None if isinstance(hour, str) else hour

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        known = {name.casefold(): name for name in available_timezones()} if zone else {}
        if zone and zone.casefold() not in known:
            raise ValueError(f"{zone!r} is no time zone; name one such as Europe/Oslo")
        return known[zone.casefold()] if zone else None

    @model_validator(mode="after")
    def _choices_agree(self) -> Self:
        if self.learning.classifier == "cnn" and "pixels" not in self.recognition.features:
            raise ValueError('the cnn looks at pixels; add "pixels" to recognition.features')
        if self.scheduler and self.cluster != "local":
            raise ValueError("give either a scheduler or a cluster")
        return self
