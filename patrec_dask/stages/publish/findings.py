"""What the stages before have come to."""

from patrec_dask.stages.classify import Outcomes
from patrec_dask.stages.extract import Extraction
from patrec_dask.store.generations import Generation
from patrec_dask.store.sortings import Sorting


class Findings:
    """A plain class, as Prefect would search through every page of a tuple or a dataclass."""

    def __init__(
        self,
        extraction: Extraction,
        generation: Generation,
        outcomes: Outcomes,
        without_pdf: dict[str, str],
        sorting: Sorting | None,
    ) -> None:
        self.extraction, self.generation, self.sorting = extraction, generation, sorting
        self.without_pdf, shelf = without_pdf, extraction.catalogue.pages
        by_home = [outcomes[shard.name] for shard in shelf.shards]
        homes, places = shelf.homes.data, shelf.places.data
        self.pages = [by_home[home][place] for home, place in zip(homes, places, strict=True)]
