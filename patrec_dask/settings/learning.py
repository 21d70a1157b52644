"""How glyphs are clustered and classified, in a run and in an experiment alike."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from patrec_dask.settings.choices import Choices

Classifier = Literal[
    "mixture",
    "minimum-distance",
    "knn",
    "naive-bayes",
    "bayes-net",
    "id3",
    "j48",
    "logistic",
    "forest",
    "svm",
    "mlp",
    "cnn",
]
Selection = Literal[
    "none",
    "gain-ratio",
    "information-gain",
    "symmetrical-uncertainty",
    "oner",
    "relieff",
    "chi-squared",
    "correlation",
    "variance",
    "forward",
    "backward",
    "stepwise",
    "best-first",
    "recursive-elimination",
    "l1",
    "ridge",
    "elastic-net",
]
Partition = Literal["k-means", "fuzzy-c-means"]
Linkage = Literal["ward", "average", "complete", "single", "centroid", "divisive"]
Distance = Literal["euclidean", "manhattan", "minkowski", "weighted-euclidean"]


class Preparation(Choices):
    """What is done to features before a classifier sees them, in this order."""

    selection: Selection = "none"
    """How the most telling features are chosen."""
    selected: int | None = Field(default=None, ge=1)
    """How many are kept. Left empty, half."""
    scaling: Literal["auto", "family", "z-score", "min-max", "none"] = "auto"
    """`auto` scales each family as a whole, but a table's columns by z-score."""
    reduction: Literal["auto", "none", "pca", "lda"] = "auto"
    """`auto` is PCA for the classifiers that gain by it."""
    dimensions: int | None = Field(default=None, ge=1)
    """How many the reduction leaves, at most."""
    products: bool = False
    """Add the products of each pair of the first 30 features."""


class Nearness(Choices):
    """How clustering tells near from far."""

    distance: Distance = "euclidean"
    """`weighted-euclidean` divides each feature by its standard deviation."""
    minkowski_power: float = Field(default=3, ge=1, le=20)
    """The power of the `minkowski` distance."""
    fuzziness: float = Field(default=1.25, gt=1, le=5)
    """Of `fuzzy-c-means`: near 1 it is k-means, and above that the clusters overlap more."""

    @property
    def power(self) -> float:
        return {"manhattan": 1, "minkowski": self.minkowski_power}.get(self.distance, 2)

    def refuse_if_unfit(self, linkage: str) -> None:
        if linkage in ("ward", "centroid") and self.power != 2:
            raise ValueError(f"{linkage} needs a Euclidean distance; choose the average linkage")


class Learning(Preparation, Nearness):
    """All that decides what is learned from the stored glyphs. A change here opens no scan."""

    components: int = Field(default=48, ge=2, le=512)
    """Principal components that glyphs are clustered on."""
    clustering: Partition = "k-means"
    """How the clusters are found."""
    linkage: Linkage | None = None
    """How the hierarchy joins clusters. Left empty: ward, or average if that cannot be."""
    classifier: Classifier = "mixture"
    """What carries the names of clusters to every glyph."""
    decoding: Literal["none", "hmm"] = "none"
    """`hmm` also weighs which letters follow which in the words that are known."""
    word_list: Path | None = None
    """A UTF-8 text file of words and names that the archive is likely to hold."""
    model: Path | None = None
    """A model that was taught on another archive, from `patrec model export`. OUT keeps it."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Fixes every random choice."""

    @model_validator(mode="after")
    def _linkage_suits_distance(self) -> Self:
        self.refuse_if_unfit(self.linkage_in_use)
        return self

    @property
    def linkage_in_use(self) -> Linkage:
        return self.linkage or ("ward" if self.power == 2 else "average")

    @property
    def of_classifier(self) -> dict[str, object]:
        """The choices that leave the clusters as they are, where they are not the defaults."""
        names = {"classifier", "decoding", *Preparation.model_fields}
        return self.model_dump(include=names, exclude_defaults=True)
