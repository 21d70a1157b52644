"""patrec turns archives of scanned documents into searchable text."""

import os
from os import PathLike

__all__ = ["__version__", "read"]
__version__ = "0.1.0"

# Archives are confidential. These libraries report usage unless told not to before import.
os.environ.update(
    DO_NOT_TRACK="1",
    ORT_DISABLE_TELEMETRY="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
)


def read(path: str | PathLike[str]) -> str:
    """The text of a scanned image or PDF, with a form feed between pages.

    Raises `patrec_dask.errors.UnreadableError` if the file or any page of it cannot be read.
    """
    from patrec_dask.recognise.files import read_text

    return read_text(path)
