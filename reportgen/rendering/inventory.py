"""The inventory: where every model stands on one day, as a document for a head of model risk."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from reportgen.language import Language
from reportgen.rendering.document import Cell, KeyFigure, KeyFigures, Row, Section, Table, Text
from reportgen.rendering.fonts import FAMILY, embedded_fonts, font_files
from reportgen.rendering.palette import palette
from reportgen.rendering.pdf_printer import MissingFontError, Printer
from reportgen.rendering.standing_table import STAGE_LOOKS, lines_cell, stage_cell, versions_table
from reportgen.rendering.templating.sandbox import Templates
from reportgen.rendering.words.standing_text import STAGE_WORDS, day, obstacles, signer, what_is_live
from reportgen.rendering.words.summary import VERDICT_WORDS
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.report.standing import REVIEW_NOTICE_DAYS, ModelStanding, Standing, most_urgent_first
from reportgen.resources import translatable as _

_EMPTY = Cell(kind="text")


def inventory_html(
    models: Sequence[ModelStanding], at: datetime, language: Language, medium: Literal["html", "pdf"] = "html"
) -> str:
    models, say, clock = most_urgent_first(models), language.say, f"{at:%H:%M}"
    sections = (_attention(models, language), _live(models, language), _not_live(models, language))
    return Templates(language).render(
        "inventory.html",
        title=say("Model inventory"),
        at=at,
        date=say("As of {date}, {time} UTC", date=language.date(at), time=clock),
        headline=headline(models, language),
        figures=[_key_figures(models, language)] if len(models) > 1 else [],
        sections=list(filter(None, [*sections, _versions(models, language)])),
        notes=[_definitions(language), _limits(language)],
        medium=medium,
        typeface={"family": FAMILY, "urls": embedded_fonts() if medium == "html" else font_files()},
        colours=palette(),
    )


def inventory_pdf(
    models: Sequence[ModelStanding], at: datetime, language: Language, printer: Printer
) -> bytes:
    html = inventory_html(models, at, language, "pdf")
    try:
        return printer.print(html, {}, at).result()
    except MissingFontError as error:
        # One character that a signer pasted must not stop the inventory. The language's own font is needed.
        if set(error.characters) & set(language.say("Model inventory")):
            raise
        spelled_out = html.translate(
            {ord(each): f"[U+{ord(each):04X}]" for each in "".join(error.characters)}
        )
        return printer.print(spelled_out, {}, at).result()


def headline(models: Sequence[ModelStanding], language: Language) -> str:
    if not models:
        return language.say("No model is registered yet")
    needing, is_any_live = sum(bool(each.attention) for each in models), any(each.live for each in models)
    # One model may have been picked from many, so its headline claims nothing about the others.
    if len(models) == 1:
        fine = _("This model is live with a valid approval") if is_any_live else _("This model is not live")
        return language.say(_("This model needs attention") if needing else fine)
    if not needing:
        return language.say(
            _("Every live model has a valid approval") if is_any_live else _("No model is live")
        )
    return language.say_counted(
        "{n:count} of {total:count} models needs attention",
        "{n:count} of {total:count} models need attention",
        needing,
        total=len(models),
    )


def attention_details(model: ModelStanding, language: Language) -> list[str]:
    """Return the sentences that say why a model needs attention."""
    if (live := model.live) is None:
        return [what_is_live(model, language)]
    if live.stage == "review_due" and live.review_by:
        return [language.say("Its review is due by {date}.", date=language.date(live.review_by))]
    return obstacles(live, language)


def _key_figures(models: Sequence[ModelStanding], language: Language) -> KeyFigures:
    say, count = language.say, language.count
    live = [each.live for each in models if each.live]
    valid = sum(not each.blockers for each in live)
    candidates = [each.candidate for each in models if each.candidate]
    waiting = sum(each.stage == "awaiting" and not each.is_evaluation for each in candidates)
    return KeyFigures(
        [
            KeyFigure(
                say("Live models"), count(len(live)), say("of {total:count} registered", total=len(models))
            ),
            KeyFigure(
                say("In good standing"),
                count(valid),
                say("live, approved, not overdue and not failing a recheck"),
            ),
            KeyFigure(say("New versions"), count(waiting), say("with a report that awaits a decision")),
        ]
    )


def _attention(models: Sequence[ModelStanding], language: Language) -> Section | None:
    say = language.say
    rows = [
        Row(
            [
                *_identity(each),
                _version_number(each),
                stage_cell(each.attention, language),
                lines_cell(attention_details(each, language)),
            ]
        )
        for each in models
        if each.attention
    ]
    head = (say("Model and owner"), say("Risk tier"), say("Version"), say("Status"), say("Details"))
    return _section(say("What needs attention"), Table("", head, rows, widths=(20, 8, 7, 22, 43)))


def _live(models: Sequence[ModelStanding], language: Language) -> Section | None:
    say = language.say
    rows = [
        Row([*_identity(each), *_approval(each.live, language), _candidate(each, language)])
        for each in models
        if each.live
    ]
    head = (
        *(say("Model and owner"), say("Risk tier"), say("Live version"), say("Verdict"), say("Approved by")),
        *(say("Conditions"), say("Review by"), say("Last recheck"), say("Newest version")),
    )
    return _section(say("Live models"), Table("", head, rows, widths=(12, 6, 11, 12, 14, 11, 11, 11, 12)))


def _not_live(models: Sequence[ModelStanding], language: Language) -> Section | None:
    say, rows = language.say, []
    for model in (each for each in models if not (each.live or each.is_live_unknown)):
        if newest := model.candidate:
            details = [*obstacles(newest, language), *_aliases(model, language)]
            cells = [
                Cell(newest.version, kind="text"),
                stage_cell(newest.stage, language),
                lines_cell(details),
            ]
        else:
            cells = [_EMPTY, _EMPTY, lines_cell([say("No version is registered yet.")])]
        rows.append(Row([*_identity(model), *cells]))
    head = (say("Model and owner"), say("Risk tier"), say("Newest version"), say("Status"), say("Details"))
    return _section(say("Models that are not live"), Table("", head, rows, widths=(20, 8, 7, 22, 43)))


def _versions(models: Sequence[ModelStanding], language: Language) -> Section | None:
    """List the versions, if the inventory is of one model and all of them were read."""
    if len(models) != 1 or models[0].older or len(models[0].versions) < 2:
        return None
    lead, table = what_is_live(models[0], language), versions_table(models[0], language)
    return Section.of(language.say("All versions"), lead, table)


def _section(heading: str, table: Table) -> Section | None:
    return Section(heading, [table]) if table else None


def _identity(model: ModelStanding) -> tuple[Cell, Cell]:
    name = Cell(short_name(model.name, 120), shortened(model.owner or "", 120), "text")
    return name, Cell(shortened(model.risk_tier or "", 60), kind="text")


def _version_number(model: ModelStanding) -> Cell:
    return Cell(model.live.version if model.live else "", kind="text")


def _approval(live: Standing, language: Language) -> list[Cell]:
    """Return the cells of a live version, from its number to its last recheck."""
    say, is_overdue = language.say, any(each.kind == "overdue" for each in live.blockers)
    number = say("Version {version}", version=live.version)
    signers = [signer(each, language) for each in live.approvals]
    when = day(max(live.approvals, key=lambda each: each.at), language) if live.approvals else ""
    if any(each.waiver for each in live.approvals):
        when = say("{date}, with a waiver", date=when)
    review_by = language.date(live.review_by) if live.review_by else ""
    recheck = _EMPTY
    if live.recheck and live.rechecked_on:
        recheck = Cell(
            say(VERDICT_WORDS[live.recheck]), language.date(live.rechecked_on), "text", status=live.recheck
        )
    return [
        Cell(number, say(STAGE_WORDS[live.stage]), "text", status=STAGE_LOOKS[live.stage]),
        _verdict(live, language),
        lines_cell(signers or [say("Unknown") if live.stage == "unreadable" else say("Nobody")], when),
        lines_cell(shortened(each, 1_000) for each in live.conditions),
        Cell(review_by, kind="text", status="fail" if is_overdue else ""),
        recheck,
    ]


def _verdict(live: Standing, language: Language) -> Cell:
    if not live.reports:
        return _EMPTY
    say, verdict = language.say, live.reports[0].verdict
    since = say("A newer, unsigned report fails its criteria.") if live.has_newer_failure else ""
    return Cell(say(VERDICT_WORDS[verdict]), since, "text", status=verdict)


def _candidate(model: ModelStanding, language: Language) -> Cell:
    if (newest := model.candidate) is None:
        return _EMPTY
    number = language.say("Version {version}", version=newest.version)
    told = language.say("{role}: {decision}", role=number, decision=language.say(STAGE_WORDS[newest.stage]))
    return Cell(told, next(iter(obstacles(newest, language)), ""), "text")


def _aliases(model: ModelStanding, language: Language) -> list[str]:
    """Name the aliases of a model that is not live, since its team may serve it under one of them."""
    held = _("Version {version} holds the alias “{alias}”.")
    wrongly = _("Version {version} holds the alias “{alias}”, but is not cleared for it.")
    return [
        language.say(wrongly if each.alarms else held, version=each.version, alias=short_name(alias, 60))
        for each in model.versions
        for alias in each.aliases
    ]


def _limits(language: Language) -> Text:
    return Text(
        language.say("This inventory covers only models that MLflow showed to whoever made it."), "note"
    )


def _definitions(language: Language) -> Text:
    return Text(
        language.say(
            "A version is live if it holds the alias “champion” in MLflow, or the alias that its model's "
            "policy names. A waiver is an approval of a version that was not shown to meet its criteria. A "
            "review is due soon within {days:count} days. An empty cell means that nothing is recorded.",
            days=REVIEW_NOTICE_DAYS,
        ),
        "note",
    )
