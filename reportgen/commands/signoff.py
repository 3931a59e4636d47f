"""`reportgen signoff`."""

from pathlib import Path

from reportgen.approval.sign import Decision, sign_bundle
from reportgen.bundle.manifest import SIGNED_PDF
from reportgen.commands.summary import say_signoffs
from reportgen.commands.terminal import say, step


def signoff(folder: Path, by: str, role: str, decision: Decision, note: str | None) -> None:
    with step("Recording the sign-off"):
        bundle = sign_bundle(folder, by, role, decision, note)
    say_signoffs(bundle)
    if SIGNED_PDF in bundle.files:
        say(f"The signed copy is {folder / SIGNED_PDF}")
