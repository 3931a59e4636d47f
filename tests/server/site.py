"""The real server, on a loopback port and in a thread of this process."""

import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import requests

import reportgen as api
from reportgen.server.app import listening
from reportgen.settings.load import load_settings
from reportgen.workflows.serve.service import Service
from tests.workflows.team import asking, reported, settings


@dataclass(frozen=True)
class Site:
    url: str
    log: list

    def at(self, link):
        """Return the link's URL on this test server, whichever host the link names."""
        return self.url + urlsplit(link)._replace(scheme="", netloc="", fragment="").geturl()

    def get(self, link="/", **headers):
        return requests.get(self.at(link), headers=headers)

    def answer(self, link, decision="approve", headers=None, **fields):
        fields = {"name": "An approver", "decision": decision} | fields
        return requests.post(self.at(link), fields, headers=headers)

    def said(self, text):
        until(lambda: any(text in line for line in self.log), self.log)


@contextmanager
def serving(registry, options=None, *, every_model=False, models=None):
    """Run a server with the settings that `team.settings` makes from `options`."""
    chosen = load_settings(settings(**(asking() if options is None else options)), {})
    service, log = Service(chosen, () if every_model else models or (registry.name,)), []
    with listening(service, "127.0.0.1", 0, log.append) as (server, listener):
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            until(lambda: server.started)
            yield Site(f"http://127.0.0.1:{listener.getsockname()[1]}", log)
        finally:
            server.should_exit = True
            thread.join()


def until(condition, shown=None):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, shown
        time.sleep(0.05)


def asked(registry, uri=None, **options):
    """Return the URI of a version whose report has been mailed to its approvers."""
    uri = uri or registry.logged()
    api.send(uri, report_id=reported(uri, formats="pdf", **(asking() | options)))
    return uri


def records(registry, number=1):
    return [each["signoff"] for each in registry.records("decided", number)]
