"""Check what can be checked before anyone visits, then answer requests until stopped."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import uvicorn

from reportgen.approval.link import Links
from reportgen.approval.seal import sealer_from
from reportgen.errors import ReportgenError, quoted
from reportgen.server import webhook
from reportgen.server.app import application
from reportgen.server.background import Background
from reportgen.server.guards import is_loopback, is_loopback_url
from reportgen.server.routes import Routes
from reportgen.server.visitor import Door
from reportgen.server.worker import Log, Worker
from reportgen.tracking.connection import shared_by_threads
from reportgen.tracking.errors import UnreachableError
from reportgen.workflows.review.answering import located
from reportgen.workflows.review.overview import check_models
from reportgen.workflows.review.service import Service


def serve(service: Service, host: str, port: int, log: Log) -> None:
    with listening(service, host, port, log) as (server, listener):
        server.run([listener])


@contextmanager
def listening(
    service: Service, host: str, port: int, log: Log
) -> Iterator[tuple[uvicorn.Server, socket.socket]]:
    links, secret = Links(os.environ), os.environ.get(webhook.SECRET, "").strip()
    _check_settings(service)
    _check_store(service, log)
    with shared_by_threads(service.tracking_uri), _bound(host, port) as listener:
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        service = replace(service, local_url=url if is_loopback(host) else None)
        background = Background(service, Worker(log), is_watching=bool(secret))
        door = Door(links, service.settings.approval, host, partial(located, service))
        # The access log would hold every link.
        config = uvicorn.Config(
            application(Routes(service, links, door, background, log, secret)),
            access_log=False,
            log_config=None,
            server_header=False,
            proxy_headers=False,
            ws="none",
        )
        log(f"Listening on {url}")
        for remark in _remarks(service, host, is_watching=bool(secret)):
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
    """A mistyped name stops the start. An outage does not: MLflow may be starting too."""
    try:
        check_models(service)
    except UnreachableError as error:
        log(str(error))


def _bound(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # The latter for a name that cannot be encoded.
        cause = str(error).partition(" (while")[0].rpartition("] ")[2]
        raise ReportgenError(
            f"Cannot listen on {quoted(host)}, port {port}: {cause}. Change --host or --port."
        ) from None


def _remarks(service: Service, host: str, *, is_watching: bool) -> Iterator[str]:
    approval = service.settings.approval
    if not is_watching:
        yield f"New versions get no report, as {webhook.SECRET} is not set."
    if approval.url and not (approval.url.lower().startswith("https:") or is_loopback_url(approval.url)):
        yield "approval.url is not https, so anyone on the network can read a link and sign with it."
    if approval.identity_header and not is_loopback(host):
        yield f"Let only the proxy reach this port: whoever sets {approval.identity_header} is believed."
