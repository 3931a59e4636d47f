"""What the user wrote, in the document's language where `report.texts` has it."""

from reportgen.settings.document import Nouns, Texts
from reportgen.settings.model import Settings


def own_texts(settings: Settings, language: str) -> Texts:
    report, model = settings.report, settings.model
    given = report.texts.get(language, Texts())
    return Texts(
        title=given.title or report.title,
        request=given.request or report.request,
        confidentiality=given.confidentiality or report.confidentiality,
        purpose=given.purpose or model.purpose,
        intended_use=given.intended_use or model.intended_use,
        limitations=given.limitations or model.limitations,
        description=given.description or settings.data.description,
        per=Nouns(
            cases=given.per.cases or report.per.cases,
            positive=given.per.positive or report.per.positive,
            unit=given.per.unit or report.per.unit,
        ),
    )
