"""Keep folders, servers and possibly secret run parameters out of a document."""

import re
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PureWindowsPath

_IN_MLFLOW = re.compile(r"(runs|models):")
_SERVER = re.compile(r"^[a-zA-Z][\w+.-]+:(//[^/]*)?(?=/)")
_HOME = re.compile(r"^(/root|.*?/(home|Users)/[^/]+)(?=/|$)")


def without_folders(places: Collection[str]) -> dict[str, str]:
    """Map each path to its file name, since folders and servers reveal a machine and its user.

    Folders are kept only as far as needed to tell two paths apart or to keep a glob pattern whole.
    """
    parts = {place: _path_parts(place) for place in places}
    return {
        place: place
        if own is None
        else _shortest_tail(own, [each for each in parts.values() if each and each != own])
        for place, own in parts.items()
    }


def _path_parts(place: str) -> tuple[str, ...] | None:
    """Split a path below its server and home folder. Return None for a non-path, such as an MLflow URI."""
    path = PureWindowsPath(_SERVER.sub("", place, count=1))
    if _IN_MLFLOW.match(place) or not path.root:
        return None
    return tuple(filter(None, _HOME.sub("", "/" + "/".join(path.parts[1:])).split("/")))


def _shortest_tail(parts: tuple[str, ...], rivals: list[tuple[str, ...]]) -> str:
    """Return the shortest end of the path that no rival path shares."""
    for kept in range(1, len(parts)):
        # A glob pattern keeps its wildcards and the folder that it searches.
        is_whole = not set("*?") & set("".join(parts[: len(parts) - kept + 1]))
        if is_whole and all(rival[-kept:] != parts[-kept:] for rival in rivals):
            return "/".join(parts[-kept:])
    return "/".join(parts) or "."


WITHHELD_MARK = "***"
_BODY = r"[^\s<>\"'“”（），。；、]"
_ADDRESSES = (
    # These are a URL, a mail address or git remote, and a mention of a login.
    rf"(?<![a-z])[a-z][a-z\d+.-]{{0,30}}:/{_BODY}+",
    rf"(?<![\w.+-])[\w.+-]+@[a-z]{_BODY}*",
    r"(?<![\w@])@[a-z][\w.-]*",
    # This is a path that starts at a root, a drive, a home folder or a folder above.
    rf"(?<![\w/])(?:(?:~\w*|\.\.?)/|/[\w.-]+/|[a-z]:\\|\\\\){_BODY}*",
    # These are a server's number and its name.
    rf"(?<![\w.])\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?!\w){_BODY}*",
    r"(?<![\w.-])(?:[\w-]+\.)+(?:com|net|org|edu|gov|io|ai|dev|cloud|internal|local|corp|lan|cn|uk|de)"
    rf"(?![\w-]){_BODY}*",
)
# These are a server with its port, and a long run of letters and digits, which could be a key. Columns often
# have names like them, such as `year:2020` or `NumberOfTimes90DaysLate`.
_ONLY_IN_PROSE = (
    rf"(?<![\w.-])[a-z][\w.-]*:\d{{4,5}}(?!\w){_BODY}*",
    r"(?<![\w-])(?=[\w-]*\d)[\w-]*?[a-z\d]{20}[\w-]*",
)
# A token or a secret is an ordinary word in a model's description, so there "is" does not announce one.
_NAMED_SECRET = re.compile(
    r"((?:pass(?:word|wd|phrase|code)|(?:api|access|secret)[-_ ]?key)(?:\s+is:?\s|\s*[:=])\s*"
    r"|\b(?:pwd|token|secret)\s*[:=]\s*|(?:密码|口令|密钥)\s*[:：=是为]\s*)"
    r"\S+?(?=[.,;]?(?:\s|$)|[，。；])",
    re.IGNORECASE,
)


def shown_name(name: str) -> str:
    """Withhold each address, path and server in the name of an input, a data set or a file."""
    return _withheld_in(name, _ADDRESSES)


def shown_prose(text: str) -> str:
    """Withhold each address, path, server and possible secret in text that was not written for a report."""
    return _withheld_in(_NAMED_SECRET.sub(rf"\1{WITHHELD_MARK}", text), (*_ADDRESSES, *_ONLY_IN_PROSE))


def _withheld_in(text: str, patterns: Sequence[str]) -> str:
    def mark(found: re.Match[str]) -> str:
        return WITHHELD_MARK + found[0].removeprefix(found[0].rstrip(".,;:!?)"))

    return re.sub("|".join(patterns), mark, text, flags=re.IGNORECASE | re.ASCII)


_PLAIN_NAME = re.compile(r"[A-Za-z][\w ./-]{0,99}", re.ASCII)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
# These words make a name sensitive, alone or as the start or end of a word, as in `dbpass`. Under such a name
# even a number is withheld.
_SENSITIVE = re.compile(
    r"pin|otp|cvv|cvc|ssn|iban|id|uid|pw|key|sig|ip|port|code|card|dob|zip|mlflow"
    r"|\w*(pass|passwd|password|pwd|secret|token|apikey|hook|user|phone|mail|host|url|uri)"
    r"|(pass(?!es|through)|auth|cred|account|acct|login|user|salt|salar|licen|birth)\w*"
)
# Under a name with one of these words, a large whole number is taken for a training parameter. Under any
# other name it could be an account or phone number.
_SIZES = re.compile(
    r"n|num|max|min|size|count|seed|state|depth|dim|length|len"
    r"|(estimator|tree|iter|iteration|step|epoch|round|sample|row|feature|unit|bin|trial)s?"
)
# Under a name that ends in one of these words, the value may be a word, as in `solver = lbfgs`.
_CHOICES = re.compile(
    r"solver|optimi[sz]er|optim|loss|kernel|penalty|activation|criterion|objective|metric|scoring|booster"
    r"|algorithm|method|strategy|type|mode|policy|scheduler|schedule|init|initializer|splitter|norm|scaler"
    r"|model|estimator|architecture|arch|backbone|framework|task|features|weights?|rate|gamma|class|device"
)
_FRACTION = r"[-+]?(\d{0,3}\.\d+|\d(\.\d+)?e[-+]?\d{1,3})"
_SMALL, _LARGE = r"[-+]?\d{1,3}|true|false|none|null|nan|inf|auto", r"\d{4,10}(\.0)?"
_NAME_OF_A_CHOICE = re.compile(r"[A-Za-z]{1,30}\d{0,3}([_:-][A-Za-z]{1,12}\d{0,3}){0,3}")


def shown_parameters(logged: Mapping[str, str], asked: Sequence[str]) -> dict[str, str]:
    """Return the parameters or tags that are plainly harmless, and those that match a pattern in `asked`.

    A secret can have any name and any shape, so everything that is not recognised as harmless is withheld.
    """
    return {
        name: without_folders([value])[value]
        for name, value in logged.items()
        if _is_harmless(name, value) or any(fnmatchcase(name.lower(), each.lower()) for each in asked)
    }


def _is_harmless(name: str, value: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    if not _PLAIN_NAME.fullmatch(name) or any(map(_SENSITIVE.fullmatch, words)):
        return False
    listed = value[1:-1].split(",") if value[:1] + value[-1:] in ("()", "[]") else [value]
    if _CHOICES.fullmatch(words[-1]) and all(_NAME_OF_A_CHOICE.fullmatch(one.strip(" '")) for one in listed):
        return True
    number = "|".join([_FRACTION, _SMALL, *[_LARGE] * any(map(_SIZES.fullmatch, words))])
    return all(re.fullmatch(number, each.strip(), re.IGNORECASE) for each in listed if each.strip())
