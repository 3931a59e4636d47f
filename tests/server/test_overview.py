"""The overview and the reports behind it: what they show, and to whom."""

import pytest

from tests.chromium import FAULTS
from tests.server.site import asked, serving
from tests.workflows.team import FAILING, OWNER, RISK, approved, asking, refusal, reported, set_policy

pytestmark = pytest.mark.xdist_group("mlflow")
PUBLIC = "https://reviews.example.com"


def test_it_shows_each_versions_status_and_leads_to_its_report(store, mailbox, page, monkeypatch):
    monkeypatch.setattr("reportgen.server.app._NEWEST", 2)
    reported(store.logged(), gates=FAILING)
    store.alias("champion", 1)
    approved(store.logged())
    asked(store)
    store.alias("challenger", 3)
    store.logged()
    page.set_viewport_size({"width": 320, "height": 700})
    with serving(store) as site:
        site.answer(mailbox.link(OWNER))
        page.goto(site.url)
        assert [
            " ".join(row.split()).split(" on ")[0] for row in page.locator("tbody tr").all_inner_texts()
        ] == [
            "Version 1 champion Live without a valid approval Criteria not met Unsigned report "
            "It awaits the sign-off of Owner and Risk.",
            "Version 4 No report",
            "Version 3 challenger Not yet approved Criteria met Partly signed report "
            "It awaits the sign-off of Risk. An approver (Owner) approved it",
        ]
        page.get_by_text("What the model's team can do").click()
        assert f"reportgen run models:/{store.name}/4 --attach" in page.locator("details").inner_text()
        assert page.evaluate(FAULTS) == []
        page.get_by_text("All versions").click()
        page.get_by_role("row").filter(has_text="Version 2").get_by_role("link").click()
        assert "has been approved" in page.locator("h1").inner_text()
        assert (page.locator("form").count(), page.evaluate(FAULTS)) == (0, [])


def test_an_approval_that_promote_refuses_does_not_look_like_one(store, mailbox):
    uri = approved(store.logged())
    with serving(store) as site:
        assert 'class="status approved"' in site.get().text
        set_policy(store, gates=FAILING)
        text = site.get().text
    assert "does not meet the model's policy" in refusal(store, uri)
    assert ('class="status approved"' in text, "Cannot go live" in text) == (False, True)


@pytest.mark.parametrize("own_url", [PUBLIC, None])
def test_behind_a_proxy_it_takes_a_link_or_a_sign_in(store, registry_at, mailbox, own_url):
    reported((other := registry_at(store.uri)).logged())
    asked(store, **asking(PUBLIC))
    link = f"?link={mailbox.link(RISK).rpartition('/')[2]}"
    pages = [f"/models/{store.name}{rest}" for rest in ("", "/1", "/1/report.pdf")]
    with serving(store, asking(own_url, identity_header="X-Email"), every_model=True) as site:
        for page in pages:
            answers = [site.get(page), site.get(page + link), site.get(page, **{"X-Email": "a@example.com"})]
            assert [each.status_code for each in answers] == [403, 200, 200]
        overview = site.get("/" + link).text
        assert (store.name in overview, other.name in overview) == (True, False)
        assert site.get(f"/models/{other.name}/1{link}").status_code == 403


def test_only_the_team_reads_why_a_version_has_no_report(store, mailbox):
    asked(store, **asking(PUBLIC))
    store.logged()
    links = [f"/?link={mailbox.link(RISK).rpartition('/')[2]}", "/"]
    with serving(store, asking(PUBLIC, identity_header="X-Email")) as site:
        pages = [site.get(links[0]).text, site.get(links[1], **{"X-Email": "a@example.com"}).text]
    assert [("No report" in page, "--attach" in page) for page in pages] == [(True, False)] * 2


def test_on_this_machine_it_is_open_to_direct_requests_for_its_own_models(store, registry_at, mailbox):
    reported((other := registry_at(store.uri)).logged())
    with serving(store) as site:
        requests = [{}, {"Host": "other.example"}, {"X-Forwarded-For": "192.0.2.1"}]
        assert [site.get(**headers).status_code for headers in requests] == [200, 403, 403]
        for page in (f"/models/{other.name}", f"/models/{other.name}/1", f"/models/{store.name}/1", "/docs"):
            assert site.get(page).status_code == 404
