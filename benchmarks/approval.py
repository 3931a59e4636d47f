"""Time the approval commands on a long and a short history, against an MLflow server that is 50 ms away."""

import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import requests
from aiosmtpd.controller import Controller

import reportgen
from benchmarks import workload
from benchmarks.timing import QUIET, Job, command, in_turn, show_slower, timed
from reportgen.bundle.manifest import digest
from reportgen.tracking.records.model_records import version_key
from tests.mail.mailbox import Mailbox
from tests.tracking.servers import free_port, mlflow_server
from tests.tracking.stand_ins import proxy

LATENCY = 0.05
# The review server gets this many seconds to print and store the signed PDF after an answer.
PAUSE = 6
RISK = "risk@example.com"
TYPED = {
    "gates": {"ranks": {"metric": "roc_auc", "at_least": 0.6}},
    "report": {"signers": ["Owner"]},
    "email": {"from": "models@example.com"},
}


def delayed(request, onward):
    time.sleep(LATENCY)
    return onward(request)


class Model:
    """A model with many bare versions, an approved one, and one whose newest report awaits approval."""

    def __init__(self, client, folder, versions, reports, url, mailbox):
        self.name, self._client, self._folder = f"with-{versions}", client, folder / f"with-{versions}"
        client.create_registered_model(self.name)
        for _ in range(versions - 2):
            client.create_model_version(self.name, "s3://bucket/model", await_creation_for=0)
        reportgen.policy(self.name, TYPED, reason="For the benchmark")
        self.approved, _report = self._version(1)
        reportgen.signoff(self.approved, by="The owner", role="Owner", decision="approve")
        self.open, self.report = self._version(reports, approval={"url": url, "approvers": {"Risk": [RISK]}})
        reportgen.send(self.open)
        self.link = mailbox.link(RISK)

    def _version(self, reports, **more):
        table, run = workload.frame(10_000), self._client.create_run("0").info
        reportgen.log_predictions(table["label"], table["score"], run_id=run.run_id)
        source = f"{run.artifact_uri}/model"
        version = self._client.create_model_version(self.name, source, run.run_id, await_creation_for=0)
        uri = f"models:/{self.name}/{version.version}"
        for number in range(reports):
            report = reportgen.evaluate(uri, report={"title": f"Report {number}"}, **more)
            reportgen.attach(reportgen.render(report, self._folder))
        return uri, report.id


@contextmanager
def mail_server():
    controller = Controller(mailbox := Mailbox(), "127.0.0.1", free_port())
    given = {"SMTP_HOST": "127.0.0.1", "SMTP_PORT": controller.port, "SMTP_SECURITY": "none"}
    given["LINK_SECRET"] = secrets.token_urlsafe()
    os.environ |= {f"REPORTGEN_{name}": str(value) for name, value in given.items()}
    controller.start()
    yield mailbox
    controller.stop()


@contextmanager
def review_server(port, store):
    arguments = [sys.executable, "-m", "reportgen", "serve", f"--port={port}", store]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        assert "Listening" in process.stderr.readline()
        yield
        process.terminate()


def compare(models, work, other, job):
    short, long = in_turn(*map(job, models))
    show_slower(work, long, other, short)


def commands(models, folder, store):
    job, aliases = partial(command, folder, repeats=3), count()

    def promoting(model):
        # Each promotion moves an alias of its own, so that none finds its work done.
        return Job(lambda: job("promote", model.approved, f"--alias=a{next(aliases)}", store).measure(), 3)

    def signing(model):
        answer = ("--by=The owner", "--role=Owner", "--decision=approve", f"--report={model.report}")
        return job("signoff", model.open, *answer, store)

    compare(models, "`promote`, 1,000 versions", "10 versions", promoting)
    compare(
        models, "`status --check`, the same", "10", lambda model: job("status", model.name, "--check", store)
    )
    compare(
        models, "`send`, 20 reports", "one report", lambda model: job("send", model.open, "--again", store)
    )
    compare(models, "`signoff`, the same", "one", signing)


def pages(models):
    notes = count()

    def visit(call):
        def measure():
            time.sleep(PAUSE)
            return timed(lambda: call().raise_for_status())

        return Job(measure, 5)

    def answer(model):
        return requests.post(model.link, {"name": "Risk", "decision": "approve", "note": next(notes)})

    compare(models, "A review page, the same", "one", lambda model: visit(partial(requests.get, model.link)))
    compare(models, "An approver's tap, the same", "one", lambda model: visit(partial(answer, model)))


def live_model(client, folder, name):
    """Register a model with a policy, a live version with two approvals, and a newer unsigned one."""
    client.create_registered_model(name)
    reportgen.policy(name, TYPED | {"report": {"signers": ["Owner", "Risk"]}}, reason="For the benchmark")
    for version in (1, 2):
        table, run = workload.frame(1_000), client.create_run("0").info
        reportgen.log_predictions(table["label"], table["score"], run_id=run.run_id)
        client.create_model_version(name, f"{run.artifact_uri}/model", run.run_id, await_creation_for=0)
        report = reportgen.evaluate(f"models:/{name}/{version}")
        reportgen.attach(reportgen.render(report, folder / f"{name}-{version}"))
    for role in ("Owner", "Risk"):
        reportgen.signoff(f"models:/{name}/1", by=f"The {role}", role=role, decision="approve")
    reportgen.promote(f"models:/{name}/1")


def clone(client, folder, name, total):
    """Register more models with the records of one, as making and signing each report would take an hour."""
    [(tag, own_run)] = client.get_registered_model(name).tags.items()
    records = Path(client.download_artifacts(own_run, "reportgen/records", str(folder)))
    versions = [client.get_model_version(name, number) for number in ("1", "2")]
    for number in range(1, total + 1):
        run_id, keys = client.create_run("0").info.run_id, {"model": "model"}
        client.create_registered_model(other := f"{name}-{number:03}", {tag: run_id})
        for each in versions:
            made = client.create_model_version(
                other, each.source, each.run_id, each.tags, await_creation_for=0
            )
            keys[version_key(each)] = version_key(made)
        client.set_registered_model_alias(other, "champion", "1")
        (copies := folder / other).mkdir()
        for record in records.iterdir():
            owner, *rest, _hash = record.name.split("_")
            # The spaces give each record a hash of its own, so that none is found in a cache.
            content = record.read_bytes() + b" " * number
            (copies / "_".join([keys[owner], *rest, f"{digest(content)[:16]}.json"])).write_bytes(content)
        client.log_artifacts(run_id, str(copies), "reportgen/records")


def inventory(folder, repeats=3):
    os.environ |= QUIET
    import mlflow

    with mlflow_server(folder) as near, proxy(near, delayed) as far:
        mlflow.set_tracking_uri(near)
        live_model(client := mlflow.MlflowClient(), folder, "model")
        clone(client, folder, "model", 199)
        job = partial(command, folder, "status", "-o", "report", repeats=repeats)
        distant, local = in_turn(job(f"--tracking-uri={far}"), job(f"--tracking-uri={near}"))
        assert (folder / "report/inventory.csv").read_text(encoding="utf-8").count("The Owner") == 200
        show_slower("`status -o`, 200 models", distant, "without the latency", local)


def approving(folder):
    os.environ |= QUIET
    import mlflow

    with mail_server() as mailbox, mlflow_server(folder) as near, proxy(near, delayed) as far:
        mlflow.set_tracking_uri(near)
        client, port, store = mlflow.MlflowClient(), free_port(), f"--tracking-uri={far}"
        url = f"http://127.0.0.1:{port}"
        models = [Model(client, folder, *sizes, url, mailbox) for sizes in ((10, 1), (1_000, 20))]
        commands(models, folder, store)
        with review_server(port, store):
            pages(models)
