"""What stands between a browser and the Prefect server that we start."""

import asyncio

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.status import HTTP_403_FORBIDDEN, HTTP_503_SERVICE_UNAVAILABLE
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from patrec_dask.stages.runtime.loopback import is_from_another_site, is_loopback

PAUSES = 0.1, 0.2, 0.4, 0.8, 1.6, 3.2  # seconds


def guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope) if "headers" in scope else None
        if headers and (not is_loopback(headers.get("host", "")) or is_from_another_site(headers)):
            await Response("Other sites may not use this.", HTTP_403_FORBIDDEN)(
                scope, receive, send
            )
        else:
            await app(scope, receive, send)

    return guard


def persistent(app: ASGIApp) -> ASGIApp:
    """When SQLite is busy, Prefect asks its client to try again. Its own UI does not, so we do."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        request: list[Message] = []

        async def is_answered(is_last: bool) -> bool:
            heard, is_busy = iter([*request]), False

            async def receive_again() -> Message:
                if not (message := next(heard, None)):
                    request.append(message := await receive())
                return message

            async def send_unless_busy(message: Message) -> None:
                nonlocal is_busy
                is_busy |= not is_last and message.get("status") == HTTP_503_SERVICE_UNAVAILABLE
                if not is_busy:
                    await send(message)

            try:
                await app({**scope}, receive_again, send_unless_busy)
            except Exception:  # Starlette raises it again once it has answered
                if not is_busy:
                    raise
            return not is_busy

        for pause in PAUSES:
            if await is_answered(is_last=False):
                return
            await asyncio.sleep(pause)
        await is_answered(is_last=True)

    async def only_over_http(scope: Scope, receive: Receive, send: Send) -> None:
        await (answer if scope["type"] == "http" else app)(scope, receive, send)

    return only_over_http
