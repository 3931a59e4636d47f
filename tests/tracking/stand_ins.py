"""Stand-ins for hosted services: proxies on the loopback address that add a service's rules to a real server.

A rule takes a request and a function that passes one on, and returns the status and the body.
"""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, unquote, urlsplit

import requests

from tests.tracking.servers import serving

ARTIFACTS = "/api/2.0/mlflow-artifacts/artifacts"
TOKEN = "token-of-the-team"


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes

    @property
    def fields(self):
        is_json = self.body and "json" in self.headers.get("content-type", "") and self.method != "PUT"
        return self.query | (json.loads(self.body) if is_json else {})


@contextmanager
def proxy(server_uri, rule):
    def onward(request):
        kept = {
            name: value for name, value in request.headers.items() if name.startswith(("content-t", "x-"))
        }
        url = server_uri + request.path
        answer = requests.request(request.method, url, params=request.query, headers=kept, data=request.body)
        return answer.status_code, answer.content

    def answer(method, target, headers, body):
        url = urlsplit(target)
        return rule(Request(method, unquote(url.path), dict(parse_qsl(url.query)), headers, body), onward)

    with serving(answer) as address:
        yield f"http://{address}"


def reply(content, status=200):
    return status, json.dumps(content).encode()


def refusal(status, code, message):
    return reply({"error_code": code, "message": message}, status)


def no_overwrite(request, onward):
    """Refuse to overwrite or delete a file, as Azure ML does."""
    if request.path.startswith(ARTIFACTS):
        is_taken = request.method == "PUT" and onward(replace(request, method="GET", body=b""))[0] == 200
        if is_taken or request.method == "DELETE":
            return refusal(409, "RESOURCE_CONFLICT", "The artifact already exists.")
    return onward(request)


def no_delete(request, onward):
    """Refuse every deletion, as MLflow's own authentication does for a user who has only EDIT."""
    if request.method == "DELETE" or "/delete" in request.path:
        return refusal(403, "PERMISSION_DENIED", "Permission denied")
    return onward(request)


def short_texts(request, onward):
    """Refuse descriptions and tags that are too long for a PostgreSQL store."""
    if "/model-versions/" in request.path and any(
        len(request.fields.get(name, "")) > 5000 for name in ("description", "value")
    ):
        return refusal(400, "BAD_REQUEST", "value too long for type character varying(5000)")
    return onward(request)


@dataclass(frozen=True)
class Databricks:
    """A workspace with Unity Catalog as its registry, and its files in a volume or on DBFS."""

    root: str = "/Volumes/main/ml/files"

    def __call__(self, request, onward):
        if request.path.startswith("/.well-known/"):
            return reply({})
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return refusal(401, "UNAUTHENTICATED", "Invalid access token.")
        if self.root in request.path or "/dbfs/" in request.path:
            return self._files(request, onward)
        if "/unity-catalog/" in request.path:
            status, body = _unity_catalog(request, onward)
        elif re.search("/(registered-models|model-versions)/|mlflow-artifacts", request.path):
            return refusal(403, "PERMISSION_DENIED", "The workspace registry is disabled.")
        else:
            status, body = onward(request)
        return status, body.replace(b"mlflow-artifacts:", f"dbfs:{self.root}".encode())

    def _files(self, request, onward):
        """Serve the two file APIs. They take only whole files, as neither has a call that appends."""
        call, _root, path = (request.path + request.query.get("path", "")).partition(self.root)
        if call in ("/api/2.0/fs/files", "/dbfs"):
            method = "PUT" if request.method in ("PUT", "POST") else "GET"
            return onward(replace(request, method=method, path=ARTIFACTS + path, query={}))
        listing = onward(replace(request, method="GET", path=ARTIFACTS, query={"path": path.strip("/")}))
        entries = [
            {"path": f"{self.root}{path.rstrip('/')}/{entry['path']}", "file_size": 0}
            | dict.fromkeys(("is_dir", "is_directory"), entry.get("is_dir", False))
            for entry in json.loads(listing[1]).get("files", ())
        ]
        if call == "/api/2.0/fs/directories" and not entries:
            return refusal(404, "NOT_FOUND", "No such directory.")
        return reply({"contents": entries, "files": entries, "is_dir": bool(entries)})


def _unity_catalog(request, onward):
    fields, call = request.fields, request.path.partition("/unity-catalog/")[2]
    if call == "model-versions/search" and not re.fullmatch(r"name ?= ?'[^']+'", fields.get("filter", "")):
        return refusal(400, "INVALID_PARAMETER_VALUE", "Only a filter of the form name = '...' is supported.")
    if call.endswith("set-tag") and (re.search(r"[.,\-=/:]", fields["key"]) or len(fields["value"]) > 1000):
        return refusal(400, "INVALID_PARAMETER_VALUE", "The tag has a reserved character, or is too long.")
    if call == "model-versions/get-download-uri":
        return reply({"artifact_uri": f"unreadable://catalog/{fields['name']}/{fields['version']}"})
    if "alias" in fields:
        fields["alias"] = fields["alias"].lower()
    sent = {"query": fields} if request.method == "GET" else {"body": json.dumps(fields).encode()}
    status, body = onward(replace(request, path=f"/api/2.0/mlflow/{call}", **sent))
    content = json.loads(body)
    content.get("registered_model", {}).pop("latest_versions", None)
    for version in filter(None, [content.get("model_version"), *content.get("model_versions", ())]):
        version["aliases"] = [{"alias": alias} for alias in version.get("aliases", ())]
    return reply(content, status)
