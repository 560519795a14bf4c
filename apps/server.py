"""Serving a page on this computer only, and leaving no upload behind."""

import gc
import os
import signal
import time
import webbrowser
from collections.abc import Awaitable, Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, Thread
from typing import Any

import gradio as gr
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from studio.errors import StudioError
from studio.explore.layouts import stop_worker
from studio.pages import bundle

from . import access, mounts

HOST = "127.0.0.1"
MAX_UPLOAD = 500_000_000  # bytes
_HERE = Path(__file__).parent
_SYSTEM_FONTS = ["ui-sans-serif", "system-ui", "Segoe UI", "Helvetica Neue", "sans-serif"]
# The browser itself then refuses any request to another host, whatever a library asks for.
_ONLY_OURSELVES = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'"
_one_build = Lock()  # Gradio keeps the app that it is building in a global.


class _SameOrigin:
    """Refuses what a page of another site asks the browser to send here, such as an upload or a call."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        # The port counts too: another program on this computer is another site.
        if (origin := headers.get("origin")) and origin.partition("://")[2] != headers.get("host"):
            await PlainTextResponse("The studio answers only its own pages.", 403)(scope, receive, send)
        else:
            await self.app(scope, receive, send)


async def _confine(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
    response = await respond(request)
    response.headers["Content-Security-Policy"] = _ONLY_OURSELVES
    response.headers["X-DNS-Prefetch-Control"] = "off"
    # Gradio would compress each script anew, which on one computer only delays the page.
    response.headers.setdefault("Content-Encoding", "identity")
    return response


def serve(
    build: Callable[[gr.Blocks], object], port: int | None, open_browser: bool, on_started: Callable[[], None]
) -> None:
    """Build a page and serve it until Ctrl-C. Without a port, the first free one from 7860 is used."""
    # A signal is only noted. An exception from its handler could be swallowed by whatever it interrupts.
    signals: list[int] = []
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # Closing the terminal must delete the uploads too.
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: signals.append(number))
    with TemporaryDirectory(prefix="studio-", ignore_cleanup_errors=True) as uploads:
        os.environ["GRADIO_TEMP_DIR"] = uploads
        os.environ["no_proxy"] = f"{HOST},{os.environ.get('no_proxy', '')}"  # Gradio calls its own address
        page = _built(build, delete_cache=(3600, 86400))
        if signals:
            return
        url = _launch(page, port)
        try:
            gc.freeze()
            gc.enable()
            print(f"Disentangle Studio is at {url}?token={access.TOKEN} (Ctrl-C stops it)", flush=True)
            if open_browser:  # A browser in the terminal would hold this thread until it is closed.
                Thread(
                    target=webbrowser.open, args=[f"{url}?ticket={access.new_ticket()}"], daemon=True
                ).start()
            Thread(target=on_started, daemon=True).start()
            while not signals:
                time.sleep(0.2)
        finally:
            stop_worker()  # Otherwise Python would wait for a map that nobody will see.
            page.close(verbose=False)  # The uploads are deleted only once no browser can ask for them.


def serve_another(build: Callable[[gr.Blocks], object]) -> str:
    """Serves more pages beside the first, and gives their address."""
    page = _built(build)
    return mounts.add(
        lambda app, path: gr.mount_gradio_app(
            app, page, path, server_name=HOST, show_error=False, **_options()
        )
    )


def _built(build: Callable[[gr.Blocks], object], **options: Any) -> gr.Blocks:
    with (
        _one_build,
        gr.Blocks(title="Disentangle Studio", analytics_enabled=False, fill_width=True, **options) as page,
    ):
        build(page)
    return page


def _options() -> dict[str, Any]:
    theme = gr.themes.Base(
        primary_hue="teal", neutral_hue="slate", font=_SYSTEM_FONTS, font_mono=["ui-monospace", "monospace"]
    )
    return {
        "theme": theme,
        "css": bundle.styles(),
        "css_paths": [_HERE / "studio.css", *sorted(_HERE.glob("*/style.css"))],
        "head": f"<script>{(_HERE / 'head.js').read_text(encoding='utf-8')}</script>",
        "footer_links": [],
        "max_file_size": MAX_UPLOAD,
        "ssr_mode": False,
        "mcp_server": False,
        "run_history": False,
        "enable_monitoring": False,
    }


def _launch(page: gr.Blocks, port: int | None) -> str:
    guards = [
        Middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"]),
        Middleware(_SameOrigin),
        Middleware(BaseHTTPMiddleware, dispatch=_confine),
        Middleware(mounts.Router),
    ]
    try:
        _, url, _ = page.launch(
            server_name=HOST,
            server_port=port,
            share=False,
            favicon_path=_HERE / "icon.svg",
            quiet=True,
            prevent_thread_lock=True,
            app_kwargs={"middleware": guards},
            **_options(),
        )
    except OSError as error:
        raise StudioError(
            f"Port {port or 7860} is taken: choose another with --port, or leave it out."
        ) from error
    return url
