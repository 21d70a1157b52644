"""Every choice that `patrec evaluate` takes."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from patrec_dask.settings.learning import Classifier, Linkage, Nearness, Partition, Preparation
from patrec_dask.settings.recognition import Family, Normalisation


class Experiment(Preparation, Nearness):
    features: tuple[tuple[Family, ...], ...] = ()
    """Lists of families to compare. Left empty: the best known, or a table's own columns."""
    classifiers: tuple[Classifier, ...] = Field(default=("svm",), min_length=1)
    """The classifiers to compare."""
    size: Literal["auto", "none", "box", "stretch", "moments"] = "auto"
    """How glyphs are brought to one size. `auto` is moments, or none for an archive's own."""
    slant: Literal["auto", "none", "moments"] = "auto"
    """Whether glyphs are stood upright. `auto` tries both on the training rows."""
    strokes: Literal["none", "thin", "even"] = "none"
    """Redraw the strokes one pixel wide, or with one pen."""
    merge: tuple[tuple[str, ...], ...] = ()
    """Groups of classes that look alike. Each goes by its first name, which may be a new one."""
    class_column: str | None = None
    """The name or number of a table's column of classes, if it cannot be told."""
    train_share: float = Field(default=0.8, gt=0, lt=1)
    """Of each class, where there is no test set."""
    repeats: int = Field(default=5, ge=1, le=100)
    """Seeded splits, where there is no test set."""
    folds: int | None = Field(default=None, ge=2, le=100)
    """Cross-validate, in place of those splits."""
    first: int | None = Field(default=None, ge=1)
    """Train on so many rows from the top, and test on the rest."""
    decoding: Literal["none", "hmm"] = "none"
    """`hmm` also spells words with the test glyphs, and decodes them."""
    word_list: Path | None = None
    """UTF-8 text with the words for that."""
    clustering: tuple[Literal[Partition, Linkage], ...] = ()
    """Cluster the set in these ways, in place of classifying it."""
    clusters: tuple[int, ...] = ()
    """The numbers of clusters to compare. Left empty, that of the classes."""
    height: float | None = Field(default=None, gt=0)
    """Cut a hierarchy at this height, in place of a number of clusters."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """Fixes every random choice."""
    workers: int | None = Field(default=None, ge=1, le=1024)
    """Threads on this machine. Left empty, one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler to use in place of this machine."""

    @model_validator(mode="after")
    def _choices_agree(self) -> Self:
        for method in self.clustering:
            self.refuse_if_unfit(method)
        has_hierarchies_only = {"k-means", "fuzzy-c-means"}.isdisjoint(self.clustering)
        faults = {
            "give either folds or first": self.folds and self.first,
            "the hmm needs a word list": self.decoding == "hmm" and not self.word_list,
            "a word list is only for the hmm": self.word_list and self.decoding != "hmm",
            "name a way of clustering too": (self.clusters or self.height) and not self.clustering,
            "only a hierarchy is cut at a height": self.height and not has_hierarchies_only,
            "give either clusters or a height": self.clusters and self.height,
            "ask for 1 to 4,096 clusters": not all(0 < k <= 4096 for k in self.clusters),
            "a list of features is empty": not all(self.features),
        }
        if fault := next((fault for fault, is_so in faults.items() if is_so), None):
            raise ValueError(fault)
        return self

    def normalisations(self, keeps_size: bool) -> list[Normalisation]:
        """Those to try, the likeliest first."""
        size = self.size if self.size != "auto" else "none" if keeps_size else "moments"
        slants = (
            [self.slant]
            if self.slant != "auto"
            else ["none"]
            if keeps_size
            else ["moments", "none"]
        )
        choices = ({"size": size, "slant": slant, "strokes": self.strokes} for slant in slants)
        return [*map(Normalisation.model_validate, choices)]
