"""Open what a release stored. Its folder is frozen: mend the code, never the files. All data is synthetic.

In each registry, version 1 of the model `frozen` was reported on, mailed, signed under a seal, promoted and
rechecked. Release 2.0 adds a policy, a version 2 that waits for its owner, and a rejected version 3.
"""

import json
import shutil
import tarfile
from pathlib import Path
from unittest.mock import patch
from uuid import UUID

FORMATS = Path(__file__).parent
LIVE = "models:/frozen/1"


def stored(release, name):
    return json.loads((FORMATS / release / name).read_bytes())


def kinds_of(release):
    """Return the names of the release's lone reports, each of which is a kind of report or a task."""
    return sorted({path.stem for path in (FORMATS / release).glob("*.json")} - {"registry"})


def lost(old, new, place=""):
    """The places of stored values that are no longer there. New fields may have come."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [found for key in old for found in lost(old[key], new.get(key), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [found for pair in zip(old, new, strict=True) for found in lost(*pair, f"{place}[]")]
    return [] if old == new else [place]


def files_of(client, run):
    return Path(client.get_run(run).info.artifact_uri.removeprefix("file://"))


def restore(release, registry, scratch):
    """Put the release's runs and model into an empty store, under the ids and times that they had."""
    kept, client = _unpacked(release, scratch), registry.client
    for run in kept["runs"]:
        with patch("uuid.uuid4", return_value=UUID(run["id"])):
            registry.run(tags=run["tags"])
        for key, value in run.get("params", {}).items():
            client.log_param(run["id"], key, value)
        for key, value in run.get("metrics", {}).items():
            client.log_metric(run["id"], key, value)
        client.update_run(run["id"], status="FINISHED")
        if (files := scratch / "runs" / run["id"]).exists():
            shutil.copytree(files, files_of(client, run["id"]), dirs_exist_ok=True)
    client.create_registered_model("frozen", **kept["model"])
    for each in kept["versions"]:
        source = f"runs:/{each['run']}/model"
        with patch("time.time", return_value=(each["registered"] + 0.5) / 1000):
            client.create_model_version(
                "frozen", source, each["run"], each["tags"], description=each["description"]
            )
    client.set_registered_model_alias("frozen", "champion", "1")


def _unpacked(release, scratch):
    """Put each run's files in `scratch/runs`, and return the registry in the layout that 2.0 is frozen in."""
    kept = stored(release, "registry.json")
    if release != "1.1":
        with tarfile.open(FORMATS / release / "runs.tar.xz") as archive:
            archive.extractall(scratch, filter="data")
        return kept
    shutil.copytree(FORMATS / release / "artifacts", scratch / "runs" / kept["run"])
    version = {"run": kept["run"], "tags": kept["version_tags"], "description": kept["description"]}
    # That release stored no time of registration, so any time before its report will do.
    version["registered"] = 1_700_000_000_000
    return {"runs": [{"id": kept["run"], "tags": kept["run_tags"]}], "model": {}, "versions": [version]}
