"""However a table is respelled, it gives the same numbers."""

import csv
import io
from datetime import date, timedelta
from decimal import Decimal
from random import Random

import pytest

from reportgen.errors import ReportgenError
from tests.sources.reading import groups, read

HEADER = ["case id", "bad", "risk", "amount", "region", "day"]
SETTINGS = {
    "costs": {"false_positive": "amount", "false_negative": "amount"},
    "slices": {"region": {"column": "region"}, "day": {"column": "day", "every": "day"}},
}
LABELS = [("0", "1"), ("0.0", "1.0"), ("FALSE", "TRUE"), ("No", "Yes"), ("no", "yes")]
DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d.%m.%Y 08:30",
    "%d %b %Y",
    "%Y%m%d",
    "%Y-%m-%dT23:59:00+09:00",
]


def _rows(random):
    return [
        (
            "0" * random.randrange(2) + str(at),
            random.random() < 0.4,
            Decimal(random.randrange(1001)).scaleb(-3),
            Decimal(random.randrange(10**6)).scaleb(-random.choice([0, 2, 3])),
            random.choice(["NA", "None", "São Paulo", "a;b", 'x, "y"']),
            date(2026, 1, 1) + timedelta(random.randrange(365)),
        )
        for at in range(random.choice([1, 2, 3, 30]))
    ]


def _respelled(rows, random):
    delimiter, decimal_and_group = random.choice(",;\t|"), random.choice([".,", ",."])
    if decimal_and_group == ",." and len(rows) <= 3:
        delimiter = ";"  # Elsewhere, 1.234 with no decimal comma in sight is the plain number.
    marks = str.maketrans(".,", decimal_and_group)
    score_form = random.choice(["{:f}", "{:e}", "{:%}", "{:.6f}"])
    amount_form, date_form = random.choice(["{:f}", "{:,f}", "€{:,f}"]), random.choice(DATES)
    grid = [[random.choice([name, name.upper(), name.title(), name.replace(" ", "_")]) for name in HEADER]]
    for case, bad, risk, amount, region, day in rows:
        numbers = (score_form.format(risk).translate(marks), amount_form.format(amount).translate(marks))
        grid.append([case, random.choice(LABELS)[bad], *numbers, region, day.strftime(date_form)])
    order = random.sample([*range(len(HEADER)), *[None] * random.randrange(3)], len(HEADER))
    order += [at for at in range(len(HEADER)) if at not in order]
    pad = random.choice(["", " ", "\u00a0"])
    grid = [["" if at is None else random.choice(["", pad]) + row[at] + pad for at in order] for row in grid]
    for _ in range(random.randrange(3)):
        grid.insert(random.randrange(len(grid) + 1), [""] * random.choice([0, len(order)]))
    title = random.choice([[], [["Holdout results"]], [["Exported", "2026-03-01"], []]])
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=delimiter,
        lineterminator=random.choice(["\n", "\r\n", "\r"]),
        quoting=random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows(title + grid)
    return random.choice(["", "\ufeff"]) + text.getvalue()


@pytest.mark.parametrize("seed", range(8))
def test_respelling_changes_no_number_silently(save, seed):
    random = Random(seed)
    for _ in range(25):
        rows = _rows(random)
        path = save(_respelled(rows, random))
        try:
            inputs, problem = read(path, label="bad", score="risk", id="case id", settings=SETTINGS), ""
        except ReportgenError as error:
            inputs, problem = None, str(error)
        if inputs is None:
            # Only a very short table can leave a spelling open.
            assert len(rows) <= 3, problem
            assert "ambiguous" in problem or "could hold a decimal" in problem
            continue
        _, bad, risk, amount, region, day = map(list, zip(*rows, strict=True))
        assert inputs.test.label.tolist() == bad
        assert inputs.test.candidate.score.tolist() == list(map(float, risk))
        assert sum(inputs.test.costs).tolist() == list(map(float, amount))
        assert groups(inputs, "region") == region
        assert groups(inputs, "day") == list(map(str, day))
