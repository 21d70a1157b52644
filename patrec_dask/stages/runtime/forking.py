"""Local workers are forked from one process, which does their imports once for them all."""

import os
import sys
from multiprocessing import forkserver
from unittest.mock import patch

import distributed.utils
import distributed.versions

from patrec_dask.stages.runtime.isolation import KEEP_MEMORY, ONE_THREAD

_PRELOADED = [
    __name__,
    *(f"patrec_dask.stages.{stage}" for stage in ("train", "export", "sort", "publish")),
    "scipy.spatial.distance",
    "zarr",
]
_AT_START = ONE_THREAD | KEEP_MEMORY | {"PYTHONHASHSEED": "6640", "PYTHONSAFEPATH": "1"}

# Every process would import pandas, only to tell the others its version.
distributed.versions.optional_packages[:] = ["numpy"]


def start_fork_server() -> None:
    distributed.utils._forkserver_preload_set = True  # or Dask would put its own list in
    forkserver.set_forkserver_preload(_PRELOADED)
    with patch.dict(os.environ, _AT_START, PYTHONPATH=os.pathsep.join(filter(None, sys.path))):
        forkserver.ensure_running()
