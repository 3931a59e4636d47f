"""Start the server, and handle each of its URLs. Only a POST changes anything.

Pages are rendered here from verified files. The HTML that is attached in MLflow is never served, because
anyone may have written it.
"""

import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse

from reportgen.approval.links import REVIEW_PATH, Invitation, Links
from reportgen.approval.seal import sealer_from
from reportgen.approval.signer_answer import AnswerError
from reportgen.errors import ReportgenError, quoted
from reportgen.mail.smtp import is_loopback
from reportgen.server import webhook
from reportgen.server.access import (
    HEADERS,
    MAX_EVENT_BYTES,
    MAX_FORM_BYTES,
    AccessControl,
    Visitor,
    check_origin,
    content_policy,
    is_loopback_url,
    read_within,
)
from reportgen.server.background import Background, Log, Worker, fault_of
from reportgen.server.page_links import PageLinks
from reportgen.server.pages import notice_page, overview_page
from reportgen.server.report_page import Approver, Form, report_page
from reportgen.tracking.connection import shared_by_threads
from reportgen.tracking.errors import StoreError, UnreachableError
from reportgen.workflows.serve.review import (
    Review,
    check_models,
    invitation_for,
    is_open_to,
    overview_of,
    pdf_of,
    record_answer,
    review_for,
    review_of,
    urls_in,
    with_present_model_name,
)
from reportgen.workflows.serve.service import Reason, RefusedError, Service

_NEWEST = 10
_READ = ["GET", "HEAD"]


@dataclass(frozen=True)
class Routes:
    service: Service
    links: Links
    access: AccessControl
    background: Background
    log: Log
    webhook_secret: str = field(repr=False)
    # Answers are recorded one at a time, so that the second click of a double click finds the first's record.
    _answering: Lock = field(default_factory=Lock)

    def overview(self, request: Request) -> Response:
        visitor = self.access.reader(request)
        return self._listing(visitor, visitor.only_model, _NEWEST, depth=0)

    def model(self, request: Request, name: str) -> Response:
        return self._listing(self.access.reader(request, name), name, None, depth=1)

    def report(self, request: Request, name: str, version: str) -> Response:
        visitor, review = self._read(request, name, version)
        invitation = invitation_for(self.service, review, visitor.address) if visitor.address else None
        if visitor.invitation and is_open_to(self.service, review, visitor.invitation):
            invitation = visitor.invitation
        approver = Approver(invitation, self.links.token(invitation)) if invitation else None
        return self._page(review, PageLinks(2, visitor.token), approver)

    def pdf(self, request: Request, name: str, version: str) -> Response:
        """Serve the PDF as a download, so that an attached file never opens as one of our pages."""
        file, content = pdf_of(self.service, self._read(request, name, version)[1])
        headers = {"Content-Disposition": f'attachment; filename="{file}"'}
        return Response(content, media_type="application/pdf", headers=headers)

    def review(self, request: Request, token: str) -> Response:
        """Show the report that a personal link is for, with the answer form."""
        return self._form(Approver(self.access.invited(request, token), token))

    async def answer(self, request: Request, token: str) -> Response:
        """Record a submitted answer, or show the form again with what is wrong."""
        invitation = await run_in_threadpool(self.access.invited, request, token)
        check_origin(request, self.service.settings.approval.url)
        received = await read_within(request, MAX_FORM_BYTES)
        form = Form.posted(await received.form(max_files=0))
        try:
            await run_in_threadpool(self._record, invitation, form, bool(self.access.address(request)))
        except AnswerError as error:
            return await run_in_threadpool(self._form, Approver(invitation, token, form, error.fault))
        return RedirectResponse(f"{PageLinks(1).review(token)}#answer", 303)

    async def event(self, request: Request) -> Response:
        """Take a webhook event from MLflow, and queue a report if it announces a new version."""
        if not self.webhook_secret:
            return PlainTextResponse(f"The webhook is off, as {webhook.SECRET_VARIABLE} is not set.", 403)
        received = await read_within(request, MAX_EVENT_BYTES)
        body = await received.body()
        if fault := webhook.signature_fault(self.webhook_secret, request.headers, body):
            return PlainTextResponse(fault, 401)
        try:
            version = webhook.new_version(body)
        except ValueError:
            return PlainTextResponse("This is no registry event.", 400)
        if version is None or not self.service.covers(version[0]):
            return PlainTextResponse("Ignored.")
        self.background.registered(*version)
        return PlainTextResponse("Accepted.", 202)

    def _listing(self, visitor: Visitor, only: str | None, newest: int | None, depth: int) -> Response:
        if only and not self.service.covers(only):
            raise RefusedError("not_found")
        found, urls = overview_of(self.service, only, newest)
        self.access.check_not_proxied(visitor, urls)
        language = visitor.invitation.language if visitor.invitation else None
        links = PageLinks(depth, visitor.token)
        return HTMLResponse(overview_page(self.service, found, links, language, for_team=visitor.is_of_team))

    def _read(self, request: Request, name: str, version: str) -> tuple[Visitor, Review]:
        visitor = self.access.reader(request, name)
        review = review_of(self.service, name, version, request.query_params.get("report"))
        self.access.check_not_proxied(visitor, urls_in(review.history))
        return visitor, review

    def _form(self, approver: Approver) -> Response:
        return self._page(
            review_for(self.service, approver.invitation), PageLinks(1, approver.token), approver
        )

    def _page(self, review: Review, to: PageLinks, approver: Approver | None) -> Response:
        html, scripts = report_page(self.service, review, to, approver)
        return HTMLResponse(html, 422 if approver and approver.fault else 200, content_policy(scripts))

    def _record(self, invitation: Invitation, form: Form, is_signed_in: bool) -> None:
        answer, version = form.answer(invitation.role), (invitation.model, invitation.version)
        with self._answering:
            try:
                lines = record_answer(self.service, invitation, answer, "sign_in" if is_signed_in else "link")
            except RefusedError as refusal:
                if refusal.reason == "maybe_recorded":
                    self.background.answered(*version)
                raise
        self.background.answered(*version)
        for line in lines:
            self.log(f"{' '.join(version)}: {line}")


def serve(service: Service, host: str, port: int, log: Log) -> None:
    """Answer requests until the process is stopped."""
    with listening(service, host, port, log) as (server, listener):
        server.run([listener])


@contextmanager
def listening(
    service: Service, host: str, port: int, log: Log
) -> Iterator[tuple[uvicorn.Server, socket.socket]]:
    """Check the settings, bind the port, and yield the server, which is not running yet, with its socket."""
    links, secret = Links(os.environ), os.environ.get(webhook.SECRET_VARIABLE, "").strip()
    _check_at_start(service, log)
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


def _check_at_start(service: Service, log: Log) -> None:
    """Refuse bad settings and a mistyped model name. An outage is only logged: MLflow may be starting too."""
    if service.settings.data.predict:
        raise ReportgenError(
            "data.predict: serve never loads a model, as that runs its code. Remove the key, and call "
            "reportgen.log_predictions in training."
        )
    service.templates.language(service.settings.report.language)
    sealer_from(os.environ)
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
        yield f"New versions get no report, as {webhook.SECRET_VARIABLE} is not set."
    if approval.url and not (approval.url.lower().startswith("https:") or is_loopback_url(approval.url)):
        yield "approval.url is not https, so anyone on the network can read a link and sign with it."
    if approval.identity_header and not is_loopback(host):
        yield f"Let only the proxy reach this port: whoever sets {approval.identity_header} is believed."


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
    app.add_api_route(REVIEW_PATH + "/{token:path}", routes.review, methods=_READ)
    app.add_api_route(REVIEW_PATH + "/{token:path}", routes.answer, methods=["POST"])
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
        of_answer: Reason = "not_recorded" if isinstance(error, StoreError) else "maybe_recorded"
        error = RefusedError(of_answer if was_answer else "unavailable", fault_of(error))
    if str(error):
        routes.log(str(error))
    language = getattr(request.state, "language", None)
    return HTMLResponse(*notice_page(routes.service, error.reason, language, was_answer=was_answer))
