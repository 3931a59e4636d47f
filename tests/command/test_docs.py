"""Each page's sh, python and yaml blocks run in order, in a folder with the fraud example's files.

A block marked `no-run` is left out. A command must end with exit code 0, unless a comment says otherwise,
as in `# exit code 3`. Every link must lead to a file and a heading that exist.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from reportgen.settings.load import load_settings
from tests.command.running import reportgen

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.S | re.M)


def blocks(page):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(kind, dedent(code)) for kind, code in found if kind in ("sh", "python", "yaml")]


MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in MANUAL if blocks(page)]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fraud")
    subprocess.run([sys.executable, ROOT / "examples/fraud/make_data.py", folder], check=True)
    return folder


class Session:
    """One Python process for a page: names carry over between blocks, and MLflow's state stays in it."""

    PROGRAM = (
        "import sys\n"
        "names, replies, sys.stdout = {'__name__': '__main__'}, sys.stdout, sys.stderr\n"
        "for block in sys.stdin:\n"
        "    exec(eval(block), names)\n"
        "    print('block done', file=replies, flush=True)\n"
    )
    process = None

    def run(self, code):
        self.process = self.process or subprocess.Popen(
            [sys.executable, "-c", self.PROGRAM], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        print(ascii(code), file=self.process.stdin, flush=True)
        assert any(line.endswith("block done\n") for line in self.process.stdout), code


@pytest.fixture
def python():
    session = Session()
    yield session
    if session.process:
        session.process.communicate()


def run_shell(script):
    lines = [line for line in script.replace("\\\n", " ").splitlines() if line.strip()]
    if not all(re.fullmatch(r"reportgen [^$|&;<>`]*", line) for line in lines):
        subprocess.run(["sh", "-e", "-c", script], check=True)
        return
    # Plain commands run in this process, which saves loading the libraries for each.
    for line in lines:
        expected = re.search(r"# exit code (\d)", line)
        outcome = reportgen(*shlex.split(line, comments=True)[1:])
        assert outcome.code == (int(expected[1]) if expected else 0), f"{line}\n{outcome.said}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_blocks_of_a_page_run(page, example, python, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(example, tmp_path / "work"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/work/mlflow.db")
    monkeypatch.delenv("REPORTGEN_SMTP_HOST", raising=False)
    for kind, code in blocks(page):
        if kind == "yaml":
            (tmp_path / "block.yaml").write_text(code, encoding="utf-8")
            load_settings(tmp_path / "block.yaml", {})
        elif kind == "python":
            python.run(code)
        else:
            run_shell(code)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def links(page):
    """Yield the file and the heading of each link within the repository."""
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub("`[^`]*`", "", prose(page))):
        file, _, heading = target.partition("#")
        yield (page.parent / file).resolve() if file else page, heading


def headings(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_link_leads_somewhere():
    assert [
        f"{page.name}: {file.name}#{heading}"
        for page in [*MANUAL, ROOT / "CHANGELOG.md", ROOT / "examples/README.md"]
        for file, heading in links(page)
        if not file.exists() or (heading and heading not in headings(file))
    ] == []


def test_the_readme_leads_to_every_page():
    assert set(MANUAL[1:]) <= {file for file, _ in links(MANUAL[0])}
