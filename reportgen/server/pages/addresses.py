"""Links between pages. They are relative, so that a proxy may serve them under any path."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from reportgen.approval.link import PATH


@dataclass(frozen=True)
class Addresses:
    depth: int
    """How many folders below the overview the page lies."""
    token: str | None = None
    """The visitor's link, which opens the next page too."""

    def overview(self) -> str:
        return self._to("")

    def model(self, name: str) -> str:
        return self._to(f"models/{quote(name, safe='')}")

    def report(self, name: str, version: str, report_id: str | None = None) -> str:
        return self._to(f"models/{quote(name, safe='')}/{version}", report=report_id)

    def pdf(self, name: str, version: str, report_id: str) -> str:
        return self._to(f"models/{quote(name, safe='')}/{version}/report.pdf", report=report_id)

    def review(self, token: str) -> str:
        return f"{self._root}{PATH[1:]}/{token}"

    @property
    def _root(self) -> str:
        return "../" * self.depth or "./"

    def _to(self, path: str, **query: str | None) -> str:
        given = urlencode({key: value for key, value in (query | {"link": self.token}).items() if value})
        return f"{self._root}{path}{'?' if given else ''}{given}"
