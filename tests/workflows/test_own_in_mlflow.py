"""A team's own metrics and sections under a model's policy, from the run to the recheck."""

from pathlib import Path

import numpy as np
import pytest

import reportgen as api
from reportgen.bundle.folder import open_bundle
from tests.command.running import reportgen
from tests.server.site import serving
from tests.server.test_new_versions import SECRET, event
from tests.tracking.registry import holdout
from tests.tracking.trained import png, upload
from tests.workflows import team

pytestmark = pytest.mark.xdist_group("mlflow")
METRICS = {
    "profit": {"formula": "(200 * tp - 10 * fp) / rows", "better": "higher"},
    "latency": {"mean_of": "ms", "better": "lower"},
}
GATES = {
    "pays": {"metric": "profit", "at_least": 20},
    "fast": {"metric": "latency", "at_most": 60},
    "no_slower": {"metric": "latency", "max_worsening": 0},
}


def timed(ms, seed=0):
    return holdout(seed=seed).assign(ms=np.random.default_rng(ms).gamma(9, ms / 9, 400))


def version(store, rows, *, as_table=False):
    if as_table:
        run_id = store.run(
            {"predictions.csv": rows.rename(columns={"case": "id", "y": "label", "p": "score"})}
        )
    else:
        api.log_predictions(rows.y, rows.p, ids=rows.case, extra=rows[["ms"]], run_id=(run_id := store.run()))
    upload(store, run_id, {"shap/drivers.png": png()})
    store.client.set_terminated(run_id)
    return store.register(run_id)


def stored(uri):
    return open_bundle(api.render(uri, f"of-{uri[-1]}", formats="json")).report


@pytest.mark.parametrize("as_table", [False, True])
def test_each_version_s_own_column_is_judged_from_sync_to_recheck(folder_store, monkeypatch, as_table):
    team.without_printing(monkeypatch)
    store, old, new = folder_store, timed(70), timed(50)
    _first, uri = (version(store, rows, as_table=as_table) for rows in (old, new[::-1]))
    columns = {"data": {"id": "id"}} if as_table else {}
    team.set_policy(
        store, gates=GATES, metrics=METRICS, champion={"source": store.alias("champion", 1)}, **columns
    )
    for outcome in ("(attached)", "(already attached)"):
        assert outcome in reportgen("sync", store.name, "-o", "all").said
    report = stored(uri)
    figures = [gate.estimate.value for gate in report.gates[1:]]
    assert (report.verdict, figures) == (
        "pass",
        pytest.approx([new.ms.mean(), new.ms.mean() - old.ms.mean()]),
    )
    assert reportgen("verify", uri, "--recompute").code == 0
    team.approve(uri)
    later = api.recheck(uri, timed(80, seed=1).rename(columns={"case": "id", "y": "label", "p": "score"}))
    assert [gate.status for gate in later.gates] == ["pass", "fail", "fail"]


def test_serve_takes_the_sections_and_metrics_of_the_policy(folder_store, mailbox, monkeypatch):
    team.without_printing(monkeypatch)
    Path("method.md").write_text("As agreed.")
    sections = [{"title": "Method", "text": "method.md"}, {"title": "Drivers", "figures": "shap/*.png"}]
    options = team.asking() | {"gates": {"fast": GATES["fast"]}, "metrics": METRICS}
    with pytest.warns(UserWarning, match="each version's run must hold"):
        team.set_policy(folder_store, report={"sections": sections}, **options)
    Path("method.md").unlink()
    monkeypatch.setenv("REPORTGEN_WEBHOOK_SECRET", SECRET)
    with serving(folder_store) as site:
        uri = version(folder_store, timed(50))
        event(site, folder_store.name)
        site.said("Sent the report")
        page = site.get(mailbox.link(team.OWNER)).text
    assert ("As agreed." in page, "Latency" in page) == (True, True)
    assert [each.title for each in stored(uri).sections] == ["Method", "Drivers"]
