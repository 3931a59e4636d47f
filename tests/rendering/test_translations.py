import re
from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.frontend import parse_mapping_cfg
from babel.messages.pofile import read_po

from reportgen.errors import ReportgenError
from reportgen.language import Language
from reportgen.rendering.mail_body import mail_body
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.resources import TRANSLATIONS
from tests.rendering.reading import html_of, text_of
from tests.rendering.scenarios import report_of

pytestmark = pytest.mark.xdist_group("rendering")
CATALOGUES = sorted(TRANSLATIONS.glob("*.po"))


@pytest.fixture(scope="module")
def sentences():
    with (TRANSLATIONS / "extraction.cfg").open() as file:
        methods, _options = parse_mapping_cfg(file)
    keywords = {"_": None, "say": None, "say_counted": (1, 2)}
    return {found[2] for found in extract_from_dir(TRANSLATIONS.parents[1], methods, keywords=keywords)}


def messages(path):
    with path.open("rb") as file:
        return [message for message in read_po(file) if message.id]


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def placeholders(text):
    return {(name, spec) for _text, name, spec, _conversion in Formatter().parse(text) if name}


@pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.stem)
def test_the_catalogue_has_every_sentence_and_no_other(path, sentences):
    translated = {each.id for each in messages(path) if all(forms(each.string)) and not each.fuzzy}
    assert sentences - translated == set(), "Update the catalogue as docs/templates.md says."
    assert translated - sentences == set()


@pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.stem)
def test_translations_keep_their_placeholders(path):
    for message in messages(path):
        assert placeholders(forms(message.string)[-1]) == placeholders(forms(message.id)[-1]), message.id


@pytest.mark.parametrize("scenario", ["plain", "one class", "20 classes", "regression", "one number"])
def test_no_english_sentence_slips_past_the_catalogue(scenario):
    html = re.sub(r"<(pre|code)>.*?</\1>", "", html_of(scenario, "zh"), flags=re.S)
    text = text_of(html) + mail_body(report_of(scenario), language="zh").text
    assert set(re.findall(r"\b[A-Za-z]+ [a-z]{2,}\b", text)) <= {"Category number", "Σ ln"}


def test_another_language_is_one_file_with_its_own_number_formats(tmp_path):
    (tmp_path / "translations").mkdir()
    (tmp_path / "translations/de.po").write_text(
        'msgid "Criteria met"\nmsgstr "Kriterien erfüllt"\n', encoding="utf-8"
    )
    mail = mail_body(report_of("pass"), language="de", templates=OwnTemplates.read(tmp_path))
    assert mail.subject.startswith("Kriterien erfüllt")
    assert "Of every 1.000 payments" in mail.text


def test_a_language_with_no_catalogue_is_refused():
    with pytest.raises(ReportgenError, match=r'no catalogue for "fr".*"zh"'):
        Language("fr")


@pytest.mark.parametrize(
    ("catalogue", "said"),
    [
        (b'msgid "Criteria met"\nmsgstr "Gut {"\n', "stray brace"),
        (b'msgid "Criteria met"\nmsgstr "{gut}"\n', "unknown placeholder"),
        (b'msgid "Criteria met"\nmsgstr "erf\xfcllt"\n', "de.po: not a gettext catalogue in UTF-8"),
        (b"Criteria met = Gut\n", "de.po: not a gettext catalogue"),
    ],
)
def test_a_broken_catalogue_gets_a_message(tmp_path, catalogue, said):
    (tmp_path / "translations").mkdir()
    (tmp_path / "translations/de.po").write_bytes(catalogue)
    with pytest.raises(ReportgenError, match=said):
        mail_body(report_of("pass"), language="de", templates=OwnTemplates.read(tmp_path))


def test_chinese_has_one_word_for_each_concept():
    in_place_of = {
        "驳回": "否决",
        "案例": "样本",
        "现用": "现行",
        "签署": "签核",
        "漏掉": "漏报",
        "复核": "复检",
    }
    catalogue = (TRANSLATIONS / "zh.po").read_text("utf-8").replace('"\n"', "")
    assert {other: word for other, word in in_place_of.items() if other in catalogue} == {}
