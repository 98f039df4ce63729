"""The dashboard: read-only pages over the history."""

import gzip
import os
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any, get_args

import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import HTMLResponse, JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.types import ASGIApp, Receive, Scope, Send

from sensiflow.errors import InputError
from sensiflow.monitoring.status import State, overview
from sensiflow.report import access, api, assets, labelled, overruled, prometheus
from sensiflow.report.feature_view import FeatureView
from sensiflow.report.rendering import render
from sensiflow.report.standing import Standing
from sensiflow.report.views import MonitorView, PairView, RunView
from sensiflow.store.database import StoreError
from sensiflow.store.history import History

PORT = 8050

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-cache",
}


def serve_dashboard(
    history: History,
    *,
    host: str = "127.0.0.1",
    port: int = PORT,
    token: str | None = None,
    ready: Callable[[str], object] | None = None,
) -> None:
    """Serve until interrupted. `ready` is given the address once it listens; port 0 picks a free one."""
    app = create_app(history, host=host, token=token or os.environ.get(access.TOKEN_VARIABLE))
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise InputError(
            f"The dashboard cannot listen on '{host}', port {port}: {error}. Choose another with --host or --port."
        ) from None
    with listener, suppress(KeyboardInterrupt):
        if ready:
            ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/")
        uvicorn.Server(uvicorn.Config(app, log_level="warning", server_header=False, ws="none")).run(
            [listener]
        )


def create_app(history: History, *, host: str = "127.0.0.1", token: str | None = None) -> FastAPI:
    """`host` is the address that it will be served on: any but loopback needs a token."""
    access.check_token(host, token)
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.include_router(_pages(history))
    app.include_router(api.router(history))
    app.add_middleware(_head_as_get)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    for kind in (InputError, StoreError, RequestValidationError, 404):
        app.add_exception_handler(kind, _problem)
    script = gzip.compress(assets.script().encode())

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = access.refusal(request, token) or await answer(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(prometheus.exposition(history), media_type=CONTENT_TYPE_LATEST)

    @app.get("/page.js")
    def page_script() -> Response:
        headers = {"Cache-Control": "private, max-age=31536000, immutable", "Content-Encoding": "gzip"}
        return Response(script, media_type="text/javascript", headers=headers)

    return app


def _head_as_get(app: ASGIApp) -> ASGIApp:
    """Uptime checks ask with HEAD, which FastAPI does not derive from GET. The server drops the body."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        await app({**scope, "method": "GET"} if scope.get("method") == "HEAD" else scope, receive, send)

    return answer


def _pages(history: History) -> APIRouter:
    routes = APIRouter()

    @routes.get("/")
    def monitors() -> Response:
        found = [Standing(each, labelled.latest(history, each)) for each in overview(history)]
        found.sort(key=lambda each: (not each.needs_a_look, get_args(State).index(each.status.state)))
        candidates = (each.status.candidate for each in found)
        return _page("monitors.html", monitors=found, overruled=overruled.among(history, candidates))

    @routes.get("/monitor")
    def monitor(name: str, until: int | None = None) -> Response:
        return _page("monitor.html", view=MonitorView.read(history, name, until))

    @routes.get("/feature")
    def feature(monitor: str, name: str, until: int | None = None) -> Response:
        return _page("feature.html", view=FeatureView.read(history, monitor, name, until))

    @routes.get("/run")
    def run(id: int) -> Response:
        return _page("run.html", view=RunView.read(history, id))

    @routes.get("/compare")
    def compare(before: int, after: int) -> Response:
        return _page("compare.html", view=PairView.read(history, before, after))

    return routes


def _page(template: str, status: int = 200, **values: Any) -> Response:
    page = render(template, linked=True, style=assets.style(), script_hash=_script_hash(), **values)
    return HTMLResponse(page, status)


@cache
def _script_hash() -> str:
    return sha256(assets.script().encode()).hexdigest()[:12]


def _problem(request: Request, error: Exception) -> Response:
    match error:
        case RequestValidationError():
            faults = (f"'{each['loc'][-1]}': {each['msg'].lower()}" for each in error.errors())
            status, message = 400, f"The link is not whole. {'; '.join(faults)}."
        case StoreError():
            status, message = 503, str(error)
        case InputError():
            status, message = 404, str(error)
        case _:
            status, message = 404, "There is no such page."
    if request.url.path.startswith(("/api/", "/metrics")):
        return JSONResponse({"error": message}, status)
    # Links are relative, and a wrong address may lie deeper than the pages do.
    home = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
    return _page("problem.html", status, message=message, home=home, passing=status == 503)
