"""Which of a run's parameters and tags a document shows.

A secret can have any name and any shape, so only what is recognised as harmless is shown.
"""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from reportgen.disclosure.places import without_folders

_PLAIN_NAME = re.compile(r"[A-Za-z][\w ./-]{0,99}", re.ASCII)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# A whole word, or the start or end of one as in `dbpass`. Under such a name even a number is withheld.
_SENSITIVE = re.compile(
    r"pin|otp|cvv|cvc|ssn|iban|id|uid|pw|key|sig|ip|port|code|card|dob|zip|mlflow"
    r"|\w*(pass|passwd|password|pwd|secret|token|apikey|hook|user|phone|mail|host|url|uri)"
    r"|(pass(?!es|through)|auth|cred|account|acct|login|user|salt|salar|licen|birth)\w*"
)
# The names under which a whole number of any size is a matter of training.
_SIZES = re.compile(
    r"n|num|max|min|size|count|seed|state|depth|dim|length|len"
    r"|(estimator|tree|iter|iteration|step|epoch|round|sample|row|feature|unit|bin|trial)s?"
)
# The names that a single word may stand under.
_CHOICES = re.compile(
    r"solver|optimi[sz]er|optim|loss|kernel|penalty|activation|criterion|objective|metric|scoring|booster"
    r"|algorithm|method|strategy|type|mode|policy|scheduler|schedule|init|initializer|splitter|norm|scaler"
    r"|model|estimator|architecture|arch|backbone|framework|task|features|weights?|rate|gamma|class|device"
)
_FRACTION = r"[-+]?(\d{0,3}\.\d+|\d(\.\d+)?e[-+]?\d{1,3})"
_SMALL, _LARGE = r"[-+]?\d{1,3}|true|false|none|null|nan|inf|auto", r"\d{4,10}(\.0)?"
_NAME_OF_A_CHOICE = re.compile(r"[A-Za-z]{1,30}\d{0,3}([_:-][A-Za-z]{1,12}\d{0,3}){0,3}")


def shown_of(logged: Mapping[str, str], asked: Sequence[str]) -> dict[str, str]:
    """Those that are plainly harmless, and those whose name matches a pattern that was asked for."""
    return {
        name: without_folders([value])[value]
        for name, value in logged.items()
        if _is_harmless(name, value) or any(fnmatchcase(name.lower(), each.lower()) for each in asked)
    }


def _is_harmless(name: str, value: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    if not _PLAIN_NAME.fullmatch(name) or any(map(_SENSITIVE.fullmatch, words)):
        return False
    if _CHOICES.fullmatch(words[-1]) and _NAME_OF_A_CHOICE.fullmatch(value):
        return True
    number = "|".join([_FRACTION, _SMALL, *[_LARGE] * any(map(_SIZES.fullmatch, words))])
    listed = value[1:-1].split(",") if value[:1] + value[-1:] in ("()", "[]") else [value]
    return all(re.fullmatch(number, each.strip(), re.IGNORECASE) for each in listed if each.strip())
