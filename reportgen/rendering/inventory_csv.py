"""`inventory.csv`: one row for each model, with the same column names and codes in every language."""

import csv
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from io import StringIO

from reportgen.language import Language
from reportgen.rendering.inventory import attention_details
from reportgen.rendering.metrics_csv import spreadsheet_text
from reportgen.report.standing import ModelStanding, most_urgent_first

COLUMNS = (
    *("model", "owner", "risk_tier", "attention", "details", "live_version", "report", "verdict"),
    *("approved_by", "approved_on", "waiver", "conditions", "review_by", "recheck", "rechecked_on"),
    *("newest_version", "newest_status", "waiting_for", "as_of"),
)


def inventory_csv(models: Sequence[ModelStanding], at: datetime, language: Language) -> bytes:
    """Return the file in UTF-8 with a byte-order mark, without which Excel garbles names."""
    text = StringIO()
    writer = csv.DictWriter(text, COLUMNS, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for model in most_urgent_first(models):
        row = _row(model, language) | {"as_of": at.isoformat(timespec="seconds")}
        writer.writerow({column: _cell(value) for column, value in row.items()})
    return text.getvalue().encode("utf-8-sig")


def _row(model: ModelStanding, language: Language) -> dict[str, object]:
    row: dict[str, object] = {"model": model.name, "owner": model.owner, "risk_tier": model.risk_tier}
    if model.attention:
        row |= {"attention": model.attention, "details": attention_details(model, language)}
    if live := model.live:
        row |= {"live_version": live.version, "conditions": live.conditions, "review_by": live.review_by}
        row |= {"recheck": live.recheck, "rechecked_on": live.rechecked_on}
        if live.reports:
            row |= {"report": live.reports[0].id, "verdict": live.reports[0].verdict}
        if live.approvals:
            row |= {
                "approved_by": [f"{each.by} ({each.role})" for each in live.approvals],
                "approved_on": max(each.at for each in live.approvals).astimezone(UTC).date(),
                "waiver": "yes" if any(each.waiver for each in live.approvals) else "no",
            }
    for newest in model.versions[:1]:
        row |= {
            "newest_version": newest.version,
            "newest_status": newest.stage,
            "waiting_for": newest.waiting_for,
        }
    return row


def _cell(value: object) -> str:
    """Return a value as text that no spreadsheet runs. The items of a list each get a line."""
    items: Iterable[object] = value if isinstance(value, list) else [] if value is None else [value]
    return "\n".join(spreadsheet_text(str(each)) for each in items)
