"""A synthetic clinic in which some clinicians have very few patients, and all that its documents say."""

import json
from io import BytesIO

import numpy as np
import pandas as pd
from pypdf import PdfReader

from reportgen.disclosure.excerpt import excerpt_of
from reportgen.rendering.mail_body import mail_body
from reportgen.rendering.renderer import Renderer
from reportgen.report.stored_json import dump_report

SIZES = {"rare-one": 1, "rare-two": 3, "north": 40, "south": 300, "east": 400}
EVERYWHERE = {"found": {"metric": "recall", "at_least": 0.6, "slice": "clinician"}}


def patients(sizes=SIZES, seed=0):
    """The model misses every illness that a rare clinician sees, and nearly none elsewhere."""
    random = np.random.default_rng(seed)
    clinician = np.repeat(list(sizes), list(sizes.values()))
    is_rare = np.char.startswith(clinician, "rare")
    y = np.where(is_rare, 1, random.random(len(clinician)) < 0.5).astype(int)
    p = np.where(is_rare, 0.1, np.clip(0.15 + 0.7 * y + random.normal(0, 0.15, len(y)), 0.01, 0.99))
    return pd.DataFrame({"case": range(len(y)), "y": y, "p": p, "clinician": clinician})


def settings(gates=EVERYWHERE, **more):
    return {
        "data": {"label": "y", "score": "p", "id": "case"},
        "slices": {"clinician": {"column": "clinician"}},
        "gates": gates,
    } | more


def all_said(report):
    """Return the text of the HTML, of the mail, and of what the PDF would embed."""
    mail = mail_body(report)
    embedded = dump_report(excerpt_of(report)).decode()
    return "\n".join([Renderer(report).html(), mail.subject, mail.text, mail.html, embedded])


def all_in(pdf):
    """Return a PDF's pages, metadata and files, without the line breaks that could split a secret."""
    reader = PdfReader(BytesIO(pdf))
    files = [json.dumps(json.loads(each)) for contents in reader.attachments.values() for each in contents]
    pages = "".join(page.extract_text() for page in reader.pages).replace("\n", "").replace("\u200b", "")
    return "\n".join([pages, str(reader.metadata), reader.xmp_metadata.stream.get_data().decode(), *files])
