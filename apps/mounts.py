"""Further Gradio apps under the running server. Each folder or model that a user opens gets one.

Its address cannot be guessed, so what it shows stays with the browser that opened it. Other tabs keep
their own apps, and their work.
"""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial

from fastapi import FastAPI
from starlette.datastructures import QueryParams
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import access

_PREFIX = "/opened/"
_apps: dict[str, FastAPI] = {}


def add(mount: Callable[[FastAPI, str], object]) -> str:
    """`mount(app, path)` puts the pages there. It gives their address."""
    name, app = secrets.token_hex(16), FastAPI(openapi_url=None)
    mount(app, _PREFIX + name)
    _apps[name] = app
    return f"{_PREFIX}{name}/"


class Router:
    """Middleware that hands a request to the app whose address it has."""

    def __init__(self, app: ASGIApp) -> None:
        self.app, self._running = app, AsyncExitStack()
        self._starts: dict[FastAPI, asyncio.Future] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if scope["type"] == "lifespan":
            await self.app(scope, partial(self._next_event, receive), send)
        elif path == "/" and (token := access.redeem(QueryParams(scope["query_string"]).get("ticket", ""))):
            await RedirectResponse(f"/?token={token}")(scope, receive, send)
        elif not path.startswith(_PREFIX):
            await self.app(scope, receive, send)
        elif app := _apps.get(path.split("/")[2]):
            if app not in self._starts:  # Its queue must start in the server's own event loop.
                starting = self._running.enter_async_context(app.router.lifespan_context(app))
                self._starts[app] = asyncio.ensure_future(starting)
            await self._starts[app]
            await app(scope, receive, send)
        else:  # The address is from before a restart.
            await RedirectResponse("/", 303)(scope, receive, send)

    async def _next_event(self, receive: Receive) -> Message:
        """The other apps stop with the server."""
        if (event := await receive())["type"] == "lifespan.shutdown":
            await self._running.aclose()
        return event
