"""Only one run may write to an OUT. It holds a lease, which it renews for as long as it lives.

Leases are numbered, and the newest counts. Taking over means creating the next number, which
only one of several can do, on S3 as on a disk.
"""

import json
import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from patrec_dask.archive.listing import OUT_MARK
from patrec_dask.errors import StoreError
from patrec_dask.store.folder import Folder

LEASES = f"{OUT_MARK}/leases"
RENEWAL_SECONDS = 4.0
MISSED_RENEWALS = 8  # after which a holder on another machine is taken for dead

log = logging.getLogger(__name__)


class Lease:
    def __init__(self, folder: Folder, number: int) -> None:
        self.folder, self.number = folder, number

    def check(self) -> None:
        """Stop a run that slept for so long that another took its place."""
        if _newest(self.folder) > self.number:
            raise StoreError(f"Another run has taken over {self.folder.name}; let it finish.")


@contextmanager
def hold_lease(folder: Folder) -> Iterator[Lease]:
    last = _newest(folder)
    refuse_if_held(folder, patient=True)
    name = f"{LEASES}/{last + 1}"
    if not folder.create(name, _signature()):
        raise _refusal(folder, {})
    if last:
        folder.remove(f"{LEASES}/{last}")
    released = threading.Event()

    def renew() -> None:
        while not released.wait(RENEWAL_SECONDS):
            with suppress(StoreError):  # the run will meet the same trouble, and report it
                folder.write(name, _signature())

    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield Lease(folder, last + 1)
    finally:
        released.set()
        renewer.join(RENEWAL_SECONDS)
        with suppress(StoreError):
            folder.remove(name)


def refuse_if_held(folder: Folder, patient: bool = False) -> None:
    """A holder on another machine can only be judged by waiting, as clocks may differ."""
    name = f"{LEASES}/{_newest(folder)}"
    if (seen := folder.read(name)) is None:
        return
    holder: dict[str, object] = {}
    with suppress(ValueError):
        holder = json.loads(seen)
    if holder.get("machine") == _machine():
        if _is_alive(holder):
            raise _refusal(folder, holder)
    elif patient:
        log.info("Waiting to see whether the last run on %s is still alive", folder.name)
        for _ in range(2 * MISSED_RENEWALS if holder else 1):
            time.sleep(RENEWAL_SECONDS / 2)
            if folder.read(name) not in (seen, None):
                raise _refusal(folder, holder)


def _newest(folder: Folder) -> int:
    return max((int(name) for name in folder.children(LEASES) if name.isdigit()), default=0)


def _machine() -> str:
    """Containers may share a host name, but they number their processes apart."""
    namespace = "/proc/self/ns/pid"
    return f"{socket.gethostname()} {os.readlink(namespace) if os.path.exists(namespace) else ''}"


def _signature() -> bytes:
    started = psutil.Process().create_time()
    holder = {"machine": _machine(), "pid": os.getpid(), "started": started, "renewed": time.time()}
    return json.dumps(holder).encode()


def _is_alive(holder: dict[str, object]) -> bool:
    try:
        process = psutil.Process(int(str(holder["pid"])))
        is_same = abs(process.create_time() - float(str(holder["started"]))) < 2
        return bool(is_same and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def _refusal(folder: Folder, holder: dict[str, object]) -> StoreError:
    who = f" (process {holder['pid']} on {str(holder['machine']).split()[0]})" if holder else ""
    return StoreError(f"Another run{who} is using {folder.name}; wait for it to end, or stop it.")
