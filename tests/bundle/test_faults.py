"""Real processes that are killed, run out of space, may not write, or meet in one folder."""

import errno
import multiprocessing
import os
import resource
import shutil
import signal
import sys
import tempfile
from itertools import count
from pathlib import Path

import pytest

from reportgen.approval.signer_answer import Answer
from reportgen.bundle import folder as bundle
from reportgen.bundle.folder import open_bundle, write_bundle
from reportgen.errors import DeliveryError
from reportgen.workflows.signoff import sign
from tests.command.running import contents, reportgen

pytestmark = [pytest.mark.xdist_group("bundles"), pytest.mark.filterwarnings("ignore:.*fork")]

FILE_OPERATIONS = {"open", "os.mkdir", "os.remove", "os.rename", "os.rmdir"}
NOBODY = 65534
REFUSED = 7


@pytest.fixture(autouse=True)
def _documents_drawn_at_once(monkeypatch):
    """These tests write hundreds of bundles, and what the documents show is not at stake."""

    def documents(report, report_json, formats, *_):
        names = [*(f"report.{kind}" for kind in formats), "metrics.csv"]
        return dict.fromkeys(names, report.id.encode() * 5000) | {"report.json": report_json}, None

    monkeypatch.setattr(bundle, "render_files", documents)


def start(work):
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    return process


def exit_code(process):
    process.join()
    return process.exitcode


def write_under(fault, report, folder, formats=("html", "pdf"), says=""):
    def work():
        fault()
        try:
            write_bundle(report, folder, formats)
        except DeliveryError as error:
            sys.exit(REFUSED if says in str(error) else str(error))

    return exit_code(start(work))


def at_operation(number, act, operations=FILE_OPERATIONS):
    seen = count()

    def hook(event, _arguments):
        if event in operations and next(seen) == number:
            act()

    return lambda: sys.addaudithook(hook)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def no_space():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def prepared(folder, report, formats=("html", "pdf")):
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    if report:
        write_bundle(report, folder, formats)
    return folder


def survivor(folder, old, new):
    """Return 0 if reportgen finds the old bundle whole and 1 if the new, leaving the folder as it is."""
    # Even before reportgen recovers it, the folder is no mix, and it is whole if it has a manifest.
    seen = contents(folder)
    assert seen.items() <= old.items() or seen.items() <= new.items()
    assert "manifest.json" not in seen or seen in (old, new)
    copy = shutil.copytree(folder, folder.with_name("copy"))
    outcome = reportgen("verify", copy)
    found = contents(copy)
    assert (outcome.code, len(list(copy.iterdir()))) == (0 if "manifest.json" in found else 2, len(found))
    shutil.rmtree(copy)
    return [old, new].index(found)


def assert_next_run_works(folder, report, expected):
    write_bundle(report, folder, ("html",))
    assert sorted(os.listdir(folder)) == sorted(expected)  # noqa: PTH208
    assert contents(folder) == expected
    assert not any(path.is_symlink() for path in folder.iterdir())


@pytest.mark.parametrize(
    ("before", "after"), [(("html", "pdf"), ("pdf",)), ((), ("html", "pdf")), (None, ("html", "pdf"))]
)
def test_a_kill_at_any_point_leaves_one_whole_bundle(report, failed_report, tmp_path, before, after):
    earlier = report if before is not None else None
    old = contents(prepared(tmp_path / "old", earlier, before))
    new = contents(prepared(tmp_path / "new", failed_report, after))
    next_ = contents(prepared(tmp_path / "next", report, ("html",)))
    survivors = []
    for number in count():
        folder = shutil.copytree(tmp_path / "old", tmp_path / str(number))
        code = write_under(at_operation(number, die), failed_report, folder, after)
        survivors.append(survivor(folder, old, new))
        # The run that clears up may be killed too.
        write_under(at_operation(number % 9, die), failed_report, folder, after)
        assert survivor(folder, old, new) >= survivors[-1]
        assert_next_run_works(folder, report, next_)
        if code == 0:
            break
        assert code == -signal.SIGKILL
    assert survivors == sorted(survivors)
    assert min(survivors.count(0), survivors.count(1)) > 10


@pytest.mark.parametrize("current", ["old", "new", None])
def test_a_write_that_release_1_1_left_unfinished_is_recovered(report, failed_report, tmp_path, current):
    """Release 1.1 made each file a link through `current`. Without links, `current` held the new files."""
    sides = {
        "old": contents(prepared(tmp_path / "old", report)),
        "new": contents(prepared(tmp_path / "new", failed_report, ("html",))),
    }
    folder = shutil.copytree(tmp_path / "old", tmp_path / "left")
    work = folder / ".reportgen-work"
    for side in sides:
        shutil.copytree(tmp_path / side, work / side, ignore=shutil.ignore_patterns("notes.txt"))
    (work / "new/report.pdf.absent").touch()
    if current:
        (work / "current").symlink_to(current)
        for name in sides["old"].keys() - {"notes.txt"}:
            (folder / name).unlink()
            (folder / name).symlink_to(f".reportgen-work/current/{name}")
    else:
        (work / "new").rename(work / "current")
    unread = shutil.copytree(folder, tmp_path / "unread", symlinks=True)
    assert open_bundle(folder).report == (report if current == "old" else failed_report)
    assert contents(folder) == sides[current or "new"]
    for each in (folder, unread):
        assert_next_run_works(each, report, contents(prepared(each.with_suffix(".next"), report, ("html",))))


def test_recovery_follows_no_link_out_of_the_folder(report, failed_report, tmp_path):
    folder, other = prepared(tmp_path / "report", report), prepared(tmp_path / "other", failed_report)
    before = contents(other)
    for link in (folder / ".reportgen-staging/committed/new", folder / ".reportgen-work/current"):
        link.parent.mkdir(parents=True)
        link.symlink_to(other)
    assert (open_bundle(folder).report, contents(other)) == (report, before)


def test_a_folder_in_a_files_place_is_never_deleted(report, tmp_path):
    folder = prepared(tmp_path / "report", report)
    (folder / "report.pdf").unlink()
    before = contents(folder)
    prepared(folder / "report.pdf", None)
    with pytest.raises(DeliveryError, match="Is a directory"):
        write_bundle(report, folder, ())
    assert (contents(folder), contents(folder / "report.pdf")) == (before, {"notes.txt": b"mine"})


def test_a_kill_while_signing_records_all_or_nothing(report, tmp_path):
    recorded = set()
    for number in count():
        folder = prepared(tmp_path / str(number), report, ())

        def work(folder=folder, number=number):
            at_operation(number, die, {"os.rename"})()
            sign(folder, Answer("First", "Risk", "approve"))

        code = exit_code(start(work))
        so_far = len(open_bundle(folder).signoffs)
        recorded.add(so_far)
        assert len(sign(folder, Answer("Second", "Risk", "approve")).bundle.signoffs) == so_far + 1
        if code == 0:
            break
    assert recorded == {0, 1}


@pytest.mark.parametrize("room", [0, 100, 50_000])
def test_a_file_that_does_not_fit_leaves_the_earlier_bundle(report, failed_report, tmp_path, room):
    folder = prepared(tmp_path / "report", report)
    before = contents(folder)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert write_under(limit, failed_report, folder, says="Free some space") == REFUSED
    assert contents(folder) == before
    assert len(list(folder.iterdir())) == len(before)
    assert write_bundle(failed_report, folder).report == open_bundle(folder).report


def test_a_disk_that_fills_at_any_step_leaves_one_whole_bundle(report, failed_report, tmp_path):
    old = contents(prepared(tmp_path / "old", report))
    new = contents(prepared(tmp_path / "new", failed_report))
    next_ = contents(prepared(tmp_path / "next", report, ("html",)))
    codes = []
    for number in range(30):
        folder = shutil.copytree(tmp_path / "old", tmp_path / str(number))
        fault = at_operation(number, no_space, {"os.mkdir", "os.rename"})
        codes.append(write_under(fault, failed_report, folder, says="No space left"))
        assert survivor(folder, old, new) == 1 or codes[-1] == REFUSED
        assert_next_run_works(folder, report, next_)
    assert set(codes) == {0, REFUSED}
    assert codes[-1] == 0


def test_a_read_only_folder_keeps_its_bundle_and_can_be_verified(report, failed_report):
    def give_up_root():
        if os.geteuid() == 0:
            os.setuid(NOBODY)

    with tempfile.TemporaryDirectory() as parent:
        Path(parent).chmod(0o755)
        folder = prepared(Path(parent, "report"), report)
        before = contents(folder)
        folder.chmod(0o555)
        assert (
            write_under(give_up_root, failed_report, folder, says=f"{folder}: Permission denied") == REFUSED
        )
        assert contents(folder) == before
        assert exit_code(start(lambda: (give_up_root(), open_bundle(folder)))) == 0
        folder.chmod(0o777)
        assert write_under(give_up_root, failed_report, folder) == 0
        assert open_bundle(folder).report == failed_report


def test_runs_at_once_take_turns(report, failed_report, tmp_path):
    folder = prepared(tmp_path / "report", report)

    def writer(report, formats):
        return lambda: [write_bundle(report, folder, formats) for _ in range(15)]

    def reader():
        return [open_bundle(folder) for _ in range(30)]

    processes = [start(work) for work in (writer(report, ("pdf",)), writer(failed_report, ()), reader)]
    assert [exit_code(process) for process in processes] == [0, 0, 0]
    assert {path.name for path in folder.iterdir()} == {"notes.txt", *open_bundle(folder).files}


def test_signers_at_once_lose_no_record(bare):
    processes = [start(lambda n=n: sign(bare, Answer(f"Signer {n}", "Risk", "approve"))) for n in range(4)]
    assert [exit_code(process) for process in processes] == [0] * 4
    assert len({signoff.by for signoff in open_bundle(bare).signoffs}) == 4
