"""From open tables to the cases to judge, row by row, and the role of each column."""

from reportgen.report.model import Finding
from reportgen.sources.chosen_rows import chosen_after_joins, chosen_before_joins
from reportgen.sources.columns.frame import Cases
from reportgen.sources.columns.inference import infer_roles, load_likely_columns
from reportgen.sources.columns.joins import joined
from reportgen.sources.columns.roles import Roles
from reportgen.sources.pooled_rows import check_pooling
from reportgen.sources.readers import infer_output


def lined_up(tables: Cases, given: Roles, findings: list[Finding]) -> tuple[Cases, Roles]:
    load_likely_columns(tables, given)
    cases = chosen_before_joins(tables, given.where, findings)
    roles = infer_roles(cases, given, infer_output, findings)
    cases = chosen_after_joins(joined(cases, roles.id or "", findings), roles.where, findings)
    findings += check_pooling(cases, roles)
    return cases, roles
