"""Put the application together, and serve it."""

import socket
import webbrowser
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from patrec_dask import report
from patrec_dask.errors import PatrecError, UsageError
from patrec_dask.stages.runtime.loopback import LOOPBACK
from patrec_dask.web.desk import Desk
from patrec_dask.web.guard import Guard
from patrec_dask.web.kinds import kinds_api
from patrec_dask.web.pages import pages_api
from patrec_dask.web.shapes import shapes_api


def application(out: str, password: str | None = None) -> FastAPI:
    desk = Desk(out)
    app = FastAPI(openapi_url=None)
    app.middleware("http")(Guard(password))
    app.include_router(shapes_api(desk))
    app.include_router(pages_api(desk))
    app.include_router(kinds_api(desk))
    app.get("/api/run")(desk.run_state)
    app.post("/api/run")(desk.start_run)

    @app.exception_handler(PatrecError)
    def explain(_: Request, error: PatrecError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 400 if isinstance(error, UsageError) else 503)

    @app.get("/style.css")
    def shared_style() -> FileResponse:
        return FileResponse(Path(report.__file__).with_name("templates") / "style.css")

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def serve(out: str, host: str, port: int, password: str | None, open_browser: bool) -> None:
    if host not in LOOPBACK and not password:
        raise UsageError(f"To listen on {host}, set a password in PATREC_PASSWORD.")
    app = application(out, password)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {host}, port {port} ({error.strerror}); give another --port."
        ) from error
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    print(f"Labelling at {address} (Ctrl-C stops it; every action is saved at once)", flush=True)
    if open_browser:
        webbrowser.open(address)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
