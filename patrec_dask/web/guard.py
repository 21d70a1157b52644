"""Keep other web pages, and other people, out of the labelling application."""

import base64
import secrets
from collections.abc import Awaitable, Callable

from fastapi import Request, Response

from patrec_dask.stages.runtime.loopback import LOOPBACK, is_from_another_site

LARGEST_REQUEST = 2**20  # bytes
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, password: str | None) -> None:
        self.password = password

    async def __call__(
        self, request: Request, answer: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._refusal(request) or await answer(request)
        response.headers.update(_HEADERS)
        return response

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        if self.password and not self._knows_password(headers.get("authorization", "")):
            return Response(
                "A password is needed.", 401, {"WWW-Authenticate": 'Basic realm="patrec"'}
            )
        # A site can make its own name lead to this machine, but the browser still sends that name.
        if not self.password and request.url.hostname not in LOOPBACK:
            return Response("Open this at 127.0.0.1.", 403)
        # A form cannot send JSON, and a script that does is asked for its origin first.
        is_form = request.method == "POST" and not headers.get("content-type", "").startswith(
            "application/json"
        )
        if is_from_another_site(headers) or is_form:
            return Response("Other sites may not use this.", 403)
        if (
            request.method == "POST"
            and int(headers.get("content-length", LARGEST_REQUEST)) >= LARGEST_REQUEST
        ):
            return Response("The request is too large.", 413)
        return None

    def _knows_password(self, authorization: str) -> bool:
        try:
            given = base64.b64decode(authorization.removeprefix("Basic ")).partition(b":")[2]
        except ValueError:
            return False
        return secrets.compare_digest(given, (self.password or "").encode())
