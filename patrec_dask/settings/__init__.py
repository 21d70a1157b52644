"""The pydantic models behind the flags, the TOML file and Prefect's forms."""

from patrec_dask.settings.choices import fingerprint
from patrec_dask.settings.experiment import Experiment
from patrec_dask.settings.learning import Learning, Nearness, Preparation
from patrec_dask.settings.loading import from_flags, load_settings
from patrec_dask.settings.recognition import Cleaning, Family, Layout, Normalisation, Recognition
from patrec_dask.settings.run import Format, Settings
from patrec_dask.settings.search import Search

__all__ = [
    "Cleaning",
    "Experiment",
    "Family",
    "Format",
    "Layout",
    "Learning",
    "Nearness",
    "Normalisation",
    "Preparation",
    "Recognition",
    "Search",
    "Settings",
    "fingerprint",
    "from_flags",
    "load_settings",
]
