"""Approval from the mail, all on this machine: MLflow, a mailbox that saves files, and reportgen serve.

python examples/review/demo.py [FOLDER]
"""

import argparse
import os
import re
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import time
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from email import message_from_bytes, policy
from pathlib import Path
from tempfile import mkdtemp

# MLflow reads these when it is imported.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_DISABLE_AGENT_HINT"] = "true"
os.environ["MLFLOW_LOGGING_LEVEL"] = "ERROR"
os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"

import mlflow
import numpy as np
from aiosmtpd.controller import Controller

import reportgen

NAME = "fraud-detector"
HOST = "127.0.0.1"
SETTINGS = Path(__file__).with_name("settings.yaml")
BIN = Path(sys.executable).parent


class Mailbox:
    """Saves each mail and passes none on."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.count = folder, 0

    async def handle_DATA(self, server, session, envelope) -> str:  # noqa: N802
        self.count += 1
        path = self.folder / f"mail-{self.count}.eml"
        path.write_bytes(envelope.content)
        mail = message_from_bytes(envelope.content, policy=policy.default)
        print(f"\nMail to {', '.join(envelope.rcpt_tos)}: {mail['Subject']}\n  Saved as {path}", flush=True)
        if link := re.search(r"\S+/review/\S+", mail.get_body("plain").get_content()):
            print(f"  Open this link to answer: {link[0]}", flush=True)
        return "250 OK"


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def running(command: list[str], port: int, environment: dict[str, str], log: Path) -> Iterator[None]:
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", *command, f"--host={HOST}", f"--port={port}"],
            env=os.environ | environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        while not listens(port):
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.2)
        yield
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def mlflow_server(folder: Path, port: int):
    environment = {
        # Unless told otherwise, MLflow posts only to public HTTPS addresses.
        "MLFLOW_WEBHOOK_ALLOWED_SCHEMES": "http",
        "MLFLOW_WEBHOOK_ALLOW_PRIVATE_IPS": "true",
        "MLFLOW_WEBHOOK_SECRET_ENCRYPTION_KEY": urlsafe_b64encode(secrets.token_bytes(32)).decode(),
        # With docker on its PATH, the server would tidy up containers as it starts.
        "PATH": str(BIN),
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    stores = [f"--backend-store-uri=sqlite:///{folder}/mlflow.db", f"--artifacts-destination={folder}/files"]
    return running(["mlflow", "server", "--workers=1", *stores], port, environment, folder / "mlflow.log")


def review_server(folder: Path, port: int, smtp_port: int, webhook_secret: str):
    environment = {
        "REPORTGEN_LINK_SECRET": secrets.token_urlsafe(),
        "REPORTGEN_WEBHOOK_SECRET": webhook_secret,
        "REPORTGEN_SMTP_HOST": HOST,
        "REPORTGEN_SMTP_PORT": str(smtp_port),
        "REPORTGEN_SMTP_SECURITY": "none",
    }
    return running(["reportgen", "serve", NAME], port, environment, folder / "serve.log")


def register_version() -> None:
    """The end of a training script. The scores are synthetic, and there is no model behind them."""
    random = np.random.default_rng(0)
    is_fraud = random.random(20_000) < 0.03
    score = 1 / (1 + np.exp(2 - 3.1 * is_fraud - random.normal(size=is_fraud.size)))
    with mlflow.start_run() as run:
        reportgen.log_predictions(is_fraud, score)
    mlflow.MlflowClient().create_model_version(NAME, f"{run.info.artifact_uri}/model", run.info.run_id)


def follow(log: Path) -> None:
    """Shows the server's log until Ctrl-C."""
    with log.open() as lines:
        while True:
            if line := lines.readline():
                print(f"[serve] {line}", end="", flush=True)
            else:
                time.sleep(0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description="Try approval from the mail.")
    parser.add_argument("folder", nargs="?", type=Path, help="An empty folder. Unset: a new one in build/.")
    if (folder := parser.parse_args().folder) is None:
        Path("build").mkdir(exist_ok=True)
        folder = Path(mkdtemp(prefix="review-", dir="build"))
    (folder := folder.resolve()).mkdir(parents=True, exist_ok=True)
    mlflow_port, smtp_port, port = free_ports(3)
    store, url, secret = f"http://{HOST}:{mlflow_port}", f"http://{HOST}:{port}", secrets.token_urlsafe()
    # Your own registry, logins and seal stay out of it.
    for name in [name for name in os.environ if name.startswith(("REPORTGEN_", "MLFLOW_TRACKING_"))]:
        del os.environ[name]
    for name in ("MLFLOW_RUN_ID", "MLFLOW_EXPERIMENT_ID", "MLFLOW_EXPERIMENT_NAME"):
        os.environ.pop(name, None)
    os.environ["MLFLOW_TRACKING_URI"] = os.environ["MLFLOW_REGISTRY_URI"] = store
    mailbox = Controller(Mailbox(folder), HOST, smtp_port)
    with ExitStack() as servers:
        print("Starting MLflow, a mailbox and reportgen serve...", flush=True)
        mailbox.start()
        servers.callback(mailbox.stop)
        servers.enter_context(mlflow_server(folder, mlflow_port))
        client = mlflow.MlflowClient()
        client.create_registered_model(NAME)
        reportgen.policy(NAME, SETTINGS, reason="The criteria and approvers of the demo")
        servers.enter_context(review_server(folder, port, smtp_port, secret))
        client.create_webhook("reportgen", f"{url}/webhook", ["model_version.created"], secret=secret)
        register_version()
        promote = [str(BIN / "reportgen"), "promote", f"models:/{NAME}/1", "--tracking-uri", store]
        print(
            f"\nRegistered version 1. Its mails arrive in a moment: answer from both links.\n"
            f"Overview: {url}\nMLflow:   {store}\n"
            f"Then, in another terminal: {shlex.join(promote)}\nCtrl-C ends the demo.\n",
            flush=True,
        )
        follow(folder / "serve.log")


if __name__ == "__main__":
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        main()
