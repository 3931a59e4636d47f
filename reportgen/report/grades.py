"""What a Report stores about each grade, beyond its figures."""

from reportgen.report.figures import Estimate, Part
from reportgen.settings.data_sections import Grader


class JudgeCheck(Part):
    """The judge against a person, on the answers that both graded. The four counts are sums of weights."""

    cases: int
    both_pass: float
    judge_only: float
    """The answers that the judge passed and the person failed."""
    person_only: float
    both_fail: float
    precision: Estimate
    """The share of the judge's passes that the person passed too."""
    recall: Estimate
    """The share of the person's passes that the judge passed too."""
    specificity: Estimate
    """The share of the person's fails that the judge failed too."""


class Grade(Part):
    key: str
    """The key of its metric. If a person checked the judge, that is the corrected rate."""
    is_pass_or_fail: bool
    graded_by: tuple[Grader, ...] = ()
    """Who gave the grades, as far as the settings or the evaluation run say."""
    missing: int = 0
    """How many answers have no grade."""
    judged_key: str | None = None
    """The key of the judge's own rate, if a person was to check it."""
    check: JudgeCheck | None = None
    """The check is null if the person graded under ten answers."""
