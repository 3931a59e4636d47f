"""The web application: its addresses, and a page in place of every error."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from reportgen.approval.link import PATH
from reportgen.server.guards import HEADERS, content_policy
from reportgen.server.pages.notice import notice_page
from reportgen.server.routes import Routes
from reportgen.server.worker import fault_of
from reportgen.tracking.errors import StoreError
from reportgen.workflows.review.refusal import RefusedError

_READ = ["GET", "HEAD"]


def application(routes: Routes) -> FastAPI:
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
    was_answer = request.method == "POST"
    if not isinstance(error, RefusedError):
        # A failure while writing comes as a refusal of its own, so a store's error came before that.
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
