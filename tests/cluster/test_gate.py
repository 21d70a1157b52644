import pytest
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Route
from starlette.testclient import TestClient

from patrec_dask.flows import gate


@pytest.mark.parametrize(("refusals", "status"), [(0, 200), (2, 200), (3, 503)])
def test_a_request_to_a_busy_database_is_made_again(monkeypatch, refusals, status):
    monkeypatch.setattr(gate, "PAUSES", (0, 0))
    bodies = []

    async def submit(request):
        bodies.append(await request.body())
        if len(bodies) <= refusals:
            raise OSError("database is locked")
        return Response("submitted")

    app = Starlette(
        routes=[Route("/", submit, methods=["POST"])],
        exception_handlers={Exception: lambda *_: Response("busy", 503)},
    )
    client = TestClient(gate.persistent(app), raise_server_exceptions=False)
    assert client.post("/", content=b"the form").status_code == status
    assert bodies == [b"the form"] * min(refusals + 1, 3)
