"""Every choice that `patrec find` takes."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from patrec_dask.settings.choices import Choices

Measure = Literal[
    "sad",
    "rms",
    "inner-product",
    "correlation",
    "matched-filter",
    "phase-only",
    "joint-transform",
    "hit-or-miss",
]
Detector = Literal["harris", "fast", "sift", "surf", "regions"]


class Search(Choices):
    method: Literal["auto", "word", "mark", Measure, Detector] = "auto"
    """`auto` looks among the stored words if the picture could be one, and else on the scans."""
    on: Literal["grey", "canny", "kirsch", "frei-chen", "haar"] = "grey"
    """What a measure of match looks at."""
    pieces: bool = False
    """Have a measure match the template in nine pieces, of which three may be missing."""
    threshold: float | None = Field(default=None, gt=0, le=1)
    """The least score of a hit. Left empty, one that keeps false hits out."""
    workers: int | None = Field(default=None, ge=1, le=1024)
    """Processes on this machine. Left empty, one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler to use in place of this machine."""

    @model_validator(mode="after")
    def _views_are_for_measures(self) -> Self:
        if (self.on != "grey" or self.pieces) and self.method not in get_args(Measure):
            raise ValueError("name a measure of match as the method too, such as correlation")
        return self
