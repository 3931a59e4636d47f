"""Time the work on a registry, with a short and a long history, against an MLflow server 50 ms away."""

import hmac
import json
import os
import secrets
import subprocess
import sys
import time
from base64 import b64encode
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import requests
from aiosmtpd.controller import Controller

import reportgen
from benchmarks import workload
from benchmarks.timing import call, timed
from reportgen.bundle.manifest import digest
from reportgen.tracking.records.model_records import version_key
from tests.mail.mailbox import Mailbox
from tests.tracking.servers import free_port, mlflow_server
from tests.tracking.stand_ins import proxy

LATENCY = 0.05
# The review server gets this many seconds to finish what it does in the background after an answer or a mail.
PAUSE = 6
MOST_SECONDS_FOR_A_MAIL = 120
RISK = "risk@example.com"
TYPED = {
    "gates": {"ranks": {"metric": "roc_auc", "at_least": 0.6}},
    "report": {"signers": ["Owner"]},
    "email": {"from": "models@example.com"},
}
APPROVAL = {"by": "The owner", "role": "Owner", "decision": "approve"}


def delayed(request, onward):
    time.sleep(LATENCY)
    return onward(request)


@contextmanager
def mail_server():
    controller = Controller(mailbox := Mailbox(), "127.0.0.1", free_port())
    given = {"SMTP_HOST": "127.0.0.1", "SMTP_PORT": controller.port, "SMTP_SECURITY": "none"}
    given |= {name: secrets.token_urlsafe() for name in ("LINK_SECRET", "WEBHOOK_SECRET")}
    os.environ |= {f"REPORTGEN_{name}": str(value) for name, value in given.items()}
    controller.start()
    yield mailbox
    controller.stop()


@contextmanager
def review_server(port, *arguments):
    command = [sys.executable, "-m", "reportgen", "serve", f"--port={port}", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "Listening" in process.stderr.readline()
            yield
        finally:
            process.terminate()


def new_version(client, name, rows):
    table, run = workload.frame(rows), client.create_run("0").info
    reportgen.log_predictions(table["label"], table["score"], run_id=run.run_id)
    client.update_run(run.run_id, status="FINISHED")
    version = client.create_model_version(name, f"{run.artifact_uri}/model", run.run_id, await_creation_for=0)
    return f"models:/{name}/{version.version}"


def attach_report(uri, folder, formats="html,pdf", **settings):
    report = reportgen.evaluate(uri, **settings)
    reportgen.attach(reportgen.render(report, folder / report.id, formats=formats))
    return report.id


class Model:
    """A model with many bare versions, a live one, and one whose newest report awaits approval."""

    def __init__(self, client, folder, name, versions, reports, rows):
        self.name, self._client, self._rows = name, client, rows
        client.create_registered_model(name)
        bare = client.create_run("0").info
        for _ in range(versions - 2):
            client.create_model_version(name, f"{bare.artifact_uri}/model", bare.run_id, await_creation_for=0)
        reportgen.policy(name, TYPED, reason="For the benchmark")
        self.live, self.open = (new_version(client, name, rows) for _ in range(2))
        attach_report(self.live, folder)
        reportgen.signoff(self.live, **APPROVAL)
        reportgen.promote(self.live)
        for number in range(1, reports):
            attach_report(self.open, folder, "html", report={"title": f"Report {number}"})
        self.port = free_port()
        self._url = f"http://127.0.0.1:{self.port}"
        self._mailed = {"approval": {"url": self._url, "approvers": {"Risk": [RISK]}}}
        self.report = attach_report(self.open, folder, **self._mailed)

    def announce_version(self, mailbox):
        """Register a version. Return the time from MLflow's event until its approver has the mail."""
        reportgen.policy(self.name, TYPED | self._mailed, reason="For the benchmark")
        number = new_version(self._client, self.name, self._rows).rpartition("/")[2]
        data = {"name": self.name, "version": number}
        body, now = (
            json.dumps({"entity": "model_version", "action": "created", "data": data}),
            int(time.time()),
        )
        secret = os.environ["REPORTGEN_WEBHOOK_SECRET"]
        signature = b64encode(hmac.digest(secret.encode(), f".{now}.{body}".encode(), "sha256")).decode()
        headers = {"x-mlflow-timestamp": str(now), "x-mlflow-signature": f"v1,{signature}"}

        def wait_for_mail(before):
            requests.post(f"{self._url}/webhook", body, headers=headers).raise_for_status()
            while mailbox.recipients.count([RISK]) == before:
                assert time.time() < now + MOST_SECONDS_FOR_A_MAIL, "No mail came."
                time.sleep(0.05)

        return timed(wait_for_mail, mailbox.recipients.count([RISK]))


def commands(bench, model, store):
    """Map each command's name to its job on the command line, and to the same job in Python."""
    aliases, uri = (f"alias{n}" for n in count()), {"tracking_uri": store}

    def job(*arguments):
        return bench.command(*arguments, f"--tracking-uri={store}")

    answer = [f"--{key}={value}" for key, value in APPROVAL.items()]
    return {
        "`run` on a version": (
            job("run", model.open),
            call(lambda: reportgen.render(reportgen.evaluate(model.open, **uri), bench.folder / "python")),
        ),
        "`policy`": (job("policy", model.name), call(reportgen.policy, model.name, **uri)),
        "`status` of the model": (job("status", model.name), call(reportgen.status, model.name, **uri)),
        "`send`": (job("send", model.open, "--again"), call(reportgen.send, model.open, again=True, **uri)),
        "`signoff`": (
            job("signoff", model.open, *answer, f"--report={model.report}"),
            call(reportgen.signoff, model.open, **APPROVAL, report_id=model.report, **uri),
        ),
        # Each promotion moves an alias of its own, so that none finds its work done.
        "`promote`": (
            lambda: job("promote", model.live, f"--alias={next(aliases)}")(),
            call(lambda: reportgen.promote(model.live, alias=next(aliases), **uri)),
        ),
    }


def then_pause(bench, job):
    def paused():
        cost = job()
        time.sleep(bench.size(PAUSE, 0))
        return cost

    return paused


def pages(bench, model, mailbox):
    """Map the name of each thing that people wait for at `serve` to its job."""
    reportgen.send(model.open, again=True)
    link, notes = mailbox.link(RISK), count()

    def view(url):
        requests.get(url).raise_for_status()

    def answer():
        requests.post(link, {"name": "Risk", "decision": "approve", "note": next(notes)}).raise_for_status()

    view(link)
    return {
        "The overview": call(view, f"http://127.0.0.1:{model.port}/"),
        "A review page": call(view, link),
        "An approver's tap": then_pause(bench, call(answer)),
    }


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


def inventory(bench, client, store):
    """Register models that each have a policy, an approved live version and a newer report."""
    client.create_registered_model("model")
    reportgen.policy("model", TYPED, reason="For the benchmark")
    for _ in range(2):
        attach_report(new_version(client, "model", 1_000), bench.folder)
    reportgen.signoff("models:/model/1", **APPROVAL)
    reportgen.promote("models:/model/1")
    clone(client, bench.folder, "model", bench.size(199, 1))
    return bench.command("status", "-o", "report", f"--tracking-uri={store}")


def registry(bench):
    import mlflow

    folder, size, plain = bench.folder, bench.size, bench.plain_report(10_000)
    with mail_server() as mailbox, mlflow_server(folder) as near, proxy(near, delayed) as far:
        mlflow.set_tracking_uri(near)
        client = mlflow.MlflowClient()
        short = Model(client, folder, "short", 10, 1, size(10_000))
        long = Model(client, folder, "long", size(1_000, 3), size(20, 2), size(1_000_000))

        few, many = (commands(bench, model, far) for model in (short, long))
        columns = dict.fromkeys(("Command, small", "Command, large", "Python, large"), plain)
        bench.show_table("On a registry", columns, {name: [few[name][0], *many[name]] for name in few})

        serving = (review_server(model.port, model.name, f"--tracking-uri={far}") for model in (short, long))
        with next(serving), next(serving):
            few, many = (pages(bench, model, mailbox) for model in (short, long))
            columns = dict.fromkeys(("Small", "Large"), plain)
            bench.show_table("`serve`", columns, {name: [few[name], many[name]] for name in few})
            # This comes last, because a newer report ends the links that the pages use.
            news = [then_pause(bench, partial(model.announce_version, mailbox)) for model in (short, long)]
            bench.show_table("A new version", columns, {"From the webhook to the approver's mail": news})

        rows = {"`status -o`, 200 models": [inventory(bench, client, far)]}
        bench.show_table("The inventory", {"Cost": plain}, rows)
