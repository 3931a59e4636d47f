"""The handler of each URL. Only a POST changes anything.

Pages are rendered here from verified files. The HTML that is attached in MLflow is never served, because
anyone may have written it.
"""

from dataclasses import dataclass, field
from threading import Lock

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, PlainTextResponse, RedirectResponse

from reportgen.approval.approvers import Invitation, Links
from reportgen.approval.signer_answer import AnswerError
from reportgen.server import webhook
from reportgen.server.access import (
    MAX_EVENT_BYTES,
    MAX_FORM_BYTES,
    AccessControl,
    Visitor,
    check_origin,
    content_policy,
    read_within,
)
from reportgen.server.background import Background, Log
from reportgen.server.review_page import Approver, Form, report_page
from reportgen.server.site_pages import PageLinks, overview_page
from reportgen.workflows.serve.review import (
    Review,
    invitation_for,
    is_open_to,
    model_overviews,
    pdf_of,
    record_answer,
    review_for,
    review_of,
    urls_in,
)
from reportgen.workflows.serve.service import RefusedError, Service

_NEWEST = 10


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
            return PlainTextResponse(f"The webhook is off, as {webhook.SECRET} is not set.", 403)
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
        found = model_overviews(self.service, only, newest)
        self.access.check_not_proxied(visitor, [url for each in found for url in each.urls])
        language = visitor.invitation.language if visitor.invitation else None
        return HTMLResponse(overview_page(self.service, found, PageLinks(depth, visitor.token), language))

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
