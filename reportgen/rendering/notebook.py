"""A Report that shows its document in a notebook."""

from html import escape

from reportgen.report.model import Report


class NotebookReport(Report):
    """A Report that displays itself. It equals the plain Report, and is serialised in the same way."""

    @classmethod
    def of(cls, report: Report) -> "NotebookReport":
        return cls.model_construct(report.model_fields_set, **dict(report))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Report) and dict(self) == dict(other)

    def __repr__(self) -> str:
        # A notebook saves this text beside the document, and the default form can run to megabytes.
        return f"Report(id={self.id!r}, verdict={self.verdict!r})"

    def _repr_html_(self) -> str:
        from reportgen.rendering.renderer import Renderer

        html = Renderer(self).html()
        return (
            f'<iframe title="Report {escape(self.id)}" sandbox="allow-scripts" srcdoc="{escape(html)}" '
            'style="width: 100%; height: 50rem; border: 0"></iframe>'
        )
