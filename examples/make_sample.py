"""Remake sample-report.pdf and the README's picture from the fraud example. Needs poppler's pdftoppm."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import reportgen

EXAMPLES = Path(__file__).resolve().parent
SAMPLE = EXAMPLES / "sample-report.pdf"
PICTURE = EXAMPLES.parent / "docs" / "page-1"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        subprocess.run([sys.executable, EXAMPLES / "fraud" / "make_data.py", folder], check=True)
        report = reportgen.evaluate(None, folder / "settings.yaml")
        bundle = reportgen.render(report, folder / "report", formats="pdf")
        shutil.copyfile(bundle / "report.pdf", SAMPLE)
    subprocess.run(["pdftoppm", "-png", "-r", "110", "-singlefile", SAMPLE, PICTURE], check=True)


if __name__ == "__main__":
    main()
