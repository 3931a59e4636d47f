"""The links between the server's pages."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from reportgen.approval.links import REVIEW_PATH


@dataclass(frozen=True)
class PageLinks:
    """Builds the links on one page. They are relative, so that a proxy may serve the site under any path."""

    depth: int
    """How many path segments below the overview the page is."""
    token: str | None = None
    """The token of the visitor's personal link. It is added to each link, so that it opens that page too."""

    def overview(self) -> str:
        return self._to("")

    def model(self, name: str) -> str:
        return self._to(f"models/{quote(name, safe='')}")

    def report(self, name: str, version: str, report_id: str | None = None) -> str:
        return self._to(f"models/{quote(name, safe='')}/{version}", report=report_id)

    def pdf(self, name: str, version: str, report_id: str) -> str:
        return self._to(f"models/{quote(name, safe='')}/{version}/report.pdf", report=report_id)

    def review(self, token: str) -> str:
        return f"{self._root}{REVIEW_PATH[1:]}/{token}"

    @property
    def _root(self) -> str:
        return "../" * self.depth or "./"

    def _to(self, path: str, **query: str | None) -> str:
        given = urlencode({key: value for key, value in (query | {"link": self.token}).items() if value})
        return f"{self._root}{path}{'?' if given else ''}{given}"
