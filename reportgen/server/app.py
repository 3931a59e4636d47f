"""Start the server: check its settings, build the web _application and listen for requests."""

import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from functools import partial

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from reportgen.approval.approvers import PATH, Links
from reportgen.approval.seal import sealer_from
from reportgen.errors import ReportgenError, quoted
from reportgen.mail.smtp import is_loopback
from reportgen.server import webhook
from reportgen.server.access import HEADERS, AccessControl, content_policy, is_loopback_url
from reportgen.server.background import Background, Log, Worker, fault_of
from reportgen.server.routes import Routes
from reportgen.server.site_pages import notice_page
from reportgen.tracking.connection import shared_by_threads
from reportgen.tracking.errors import StoreError, UnreachableError
from reportgen.workflows.serve.review import check_models, with_present_model_name
from reportgen.workflows.serve.service import RefusedError, Service


def serve(service: Service, host: str, port: int, log: Log) -> None:
    """Answer requests until the process is stopped."""
    with listening(service, host, port, log) as (server, listener):
        server.run([listener])


@contextmanager
def listening(
    service: Service, host: str, port: int, log: Log
) -> Iterator[tuple[uvicorn.Server, socket.socket]]:
    """Check the settings, bind the port, and yield the server, which is not running yet, with its socket."""
    links, secret = Links(os.environ), os.environ.get(webhook.SECRET, "").strip()
    _check_settings(service)
    _check_store(service, log)
    with shared_by_threads(service.tracking_uri), _bound(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        service = replace(service, local_url=url if is_loopback(host) else None)
        background = Background(service, Worker(log), is_watching=bool(secret))
        access = AccessControl(
            links, service.settings.approval, host, partial(with_present_model_name, service)
        )
        # The access log is off, because it would record every personal link.
        config = uvicorn.Config(
            _application(Routes(service, links, access, background, log, secret)),
            access_log=False,
            log_config=None,
            server_header=False,
            proxy_headers=False,
            ws="none",
        )
        log(f"Listening on {url}")
        for remark in _startup_warnings(service, host, is_watching=bool(secret)):
            log(remark)
        yield uvicorn.Server(config), listener


def _check_settings(service: Service) -> None:
    if service.settings.data.predict:
        raise ReportgenError(
            "data.predict: serve never loads a model, as that runs its code. Remove the key, and call "
            "reportgen.log_predictions in training."
        )
    service.templates.language(service.settings.report.language)
    sealer_from(os.environ)


def _check_store(service: Service, log: Log) -> None:
    """Stop at a mistyped model name. An outage is only logged, because MLflow may be starting too."""
    try:
        check_models(service)
    except UnreachableError as error:
        log(str(error))


def _bound(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # A host name that cannot be encoded raises TypeError.
        cause = str(error).partition(" (while")[0].rpartition("] ")[2]
        raise ReportgenError(
            f"Cannot listen on {quoted(host)}, port {port}: {cause}. Change --host or --port."
        ) from None


def _startup_warnings(service: Service, host: str, *, is_watching: bool) -> Iterator[str]:
    approval = service.settings.approval
    if not is_watching:
        yield f"New versions get no report, as {webhook.SECRET} is not set."
    if approval.url and not (approval.url.lower().startswith("https:") or is_loopback_url(approval.url)):
        yield "approval.url is not https, so anyone on the network can read a link and sign with it."
    if approval.identity_header and not is_loopback(host):
        yield f"Let only the proxy reach this port: whoever sets {approval.identity_header} is believed."


_READ = ["GET", "HEAD"]


def _application(routes: Routes) -> FastAPI:
    """Build the web application: its routes, and an error page in place of every exception."""

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        routes.background.start()
        yield
        await run_in_threadpool(routes.background.stop)

    app = FastAPI(openapi_url=None, redirect_slashes=False, lifespan=lifespan)
    app.add_api_route("/", routes.overview, methods=_READ)
    app.add_api_route("/models/{name}", routes.model, methods=_READ)
    app.add_api_route("/models/{name}/{version}", routes.report, methods=_READ)
    app.add_api_route("/models/{name}/{version}/report.pdf", routes.pdf, methods=_READ)
    app.add_api_route(PATH + "/{token:path}", routes.review, methods=_READ)
    app.add_api_route(PATH + "/{token:path}", routes.answer, methods=["POST"])
    app.add_api_route("/webhook", routes.event, methods=["POST"])
    app.add_exception_handler(
        404, lambda request, _error: _notice(routes, request, RefusedError("not_found"))
    )

    @app.middleware("http")
    async def guarded(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            response = await proceed(request)
        except Exception as error:  # noqa: BLE001 - a traceback in the log could show a link
            response = await run_in_threadpool(_notice, routes, request, error)
        for name, value in (HEADERS | content_policy()).items():
            response.headers.setdefault(name, value)
        return response

    return app


def _notice(routes: Routes, request: Request, error: Exception) -> Response:
    """Log the error, and return the page that tells the visitor what happened."""
    was_answer = request.method == "POST"
    if not isinstance(error, RefusedError):
        # A failure while an answer is written arrives as a RefusedError. So a StoreError happened earlier,
        # and nothing was recorded.
        if was_answer:
            error = RefusedError(
                "not_recorded" if isinstance(error, StoreError) else "maybe_recorded", fault_of(error)
            )
        else:
            error = RefusedError("unavailable", fault_of(error))
    if str(error):
        routes.log(str(error))
    language = getattr(request.state, "language", None)
    return HTMLResponse(*notice_page(routes.service, error.reason, language, was_answer=was_answer))
