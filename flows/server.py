"""A Prefect server of our own, where none is configured: for one run, or to stay, with its UI.

Prefect would start one by itself, but with no password, open to any web page on the machine,
and left running if the run is killed. This starts the same server without those faults.
"""

import gc
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path, user_data_path

from patrec_dask.archive.locations import without_secrets
from patrec_dask.errors import PatrecError, UsageError

START_SECONDS = 180
IS_UNWATCHED = ContextVar("is_unwatched", default=False)  # the server has no UI, and will not last


class Server(NamedTuple):
    api: str
    password: str = ""
    password_file: Path | None = None

    @property
    def page(self) -> str:
        return f"{without_secrets(self.api).rstrip('/').removesuffix('/api')}/v2/deployments"


@contextmanager
def prefect_server(
    ui_port: int | None = None, meanwhile: Callable[[], object] = lambda: None
) -> Iterator[Server]:
    """Within this, flows run on the configured server, or else on one of their own."""
    from prefect.settings import get_current_settings, temporary_settings

    if url := get_current_settings().api.url:
        _wait_for(url, patience=0)
        yield Server(url)
        return
    stays = ui_port is not None
    usual = (user_data_path if stays else user_cache_path)("patrec") / "prefect"
    (home := Path(os.environ.get("PREFECT_HOME") or usual)).mkdir(
        0o700, parents=True, exist_ok=True
    )
    # The client would send even its calls to this machine through a proxy, if one is set.
    os.environ["no_proxy"] = (
        f"127.0.0.1,{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')}"
    )
    password_file = home / "password" if stays else None
    password, unwatched = _password(password_file), IS_UNWATCHED.set(not stays)
    with _listener(ui_port or 0) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        starting = FileLock(home / "starting.lock")  # two first starts would race on migrations
        starting.acquire()
        server = _start(listener, home, password, stays)
    try:
        with temporary_settings({"api.url": url, "api.auth_string": password}):
            meanwhile()
            _wait_for(url, START_SECONDS, server, home / "server.log")
            starting.release()
            try:
                yield Server(url, password, password_file)
            finally:
                _flush()
    finally:
        IS_UNWATCHED.reset(unwatched)
        server.kill()
        server.wait()


def _password(file: Path | None) -> str:
    """One that stays is kept for its owner's eyes alone, so that a browser stays signed in."""
    password = f"patrec:{secrets.token_urlsafe()}"
    if file and not (file.exists() and file.read_text().strip()):
        file.touch(0o600)
        file.write_text(password)
    return file.read_text().strip() if file else password


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(
            f"Cannot listen on port {port} ({error.strerror}); give another --port."
        ) from error


def _start(
    listener: socket.socket, home: Path, password: str, stays: bool
) -> subprocess.Popen[bytes]:
    settings = {
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_API_BLOCKS_REGISTER_ON_START": str(stays),  # notices are sent through blocks
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "15",
    }
    with (home / "server.log").open("wb") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno()), *["stay"] * stays],
            pass_fds=[listener.fileno()],
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )


def _wait_for(
    url: str,
    patience: float,
    server: subprocess.Popen[bytes] | None = None,
    log: Path | None = None,
) -> None:
    from prefect.client.orchestration import get_client
    from prefect.exceptions import PrefectHTTPStatusError

    deadline, name = time.monotonic() + patience, without_secrets(url)
    with get_client(sync_client=True) as client:
        while error := client.api_healthcheck():
            if time.monotonic() > deadline or (server and server.poll() is not None):
                remedy = f"see {log}" if server else "start it, or unset PREFECT_API_URL"
                raise PatrecError(f"No Prefect server answers at {name} ({error}); {remedy}.")
            time.sleep(0.1)
        try:
            client.hello()
        except PrefectHTTPStatusError as refusal:
            remedy = "set PREFECT_API_AUTH_STRING to its password"
            raise PatrecError(f"The Prefect server at {name} refused us; {remedy}.") from refusal


def _flush() -> None:
    """Let Prefect send its last events and logs, which would otherwise wait for a dead server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    with suppress(TimeoutError):
        EventsWorker.drain_all(timeout=3)
        APILogWorker.drain_all(timeout=3)


def _serve(descriptor: int, stays: bool) -> None:
    from patrec_dask.stages.runtime.isolation import exit_with_parent

    exit_with_parent()
    gc.set_threshold(100_000)  # its start makes millions of objects that all stay
    import uvicorn
    from prefect.server.api.server import create_app

    from patrec_dask.flows.gate import guarded, persistent

    class Steadfast(uvicorn.Server):
        def handle_exit(self, *_: object) -> None:
            """The run must still be able to report that it was interrupted."""

    app = guarded(persistent(create_app(ephemeral=not stays, final=True)))
    Steadfast(uvicorn.Config(app, log_level="error")).run([socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    _serve(int(sys.argv[1]), stays=len(sys.argv) > 2)
