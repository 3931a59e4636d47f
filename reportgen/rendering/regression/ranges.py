"""The section on the model's own prediction intervals."""

from reportgen.rendering.charts.plot import WIDE
from reportgen.rendering.exhibits import Section
from reportgen.rendering.regression.error_charts import size_chart
from reportgen.rendering.regression.terms import in_unit
from reportgen.rendering.words.wording import Wording


def ranges(words: Wording) -> Section | None:
    if (promised := words.report.settings.data.interval) is None:
        return None
    say, key = words.say, "interval_coverage"
    lead = say(
        "Each prediction comes with a range that should hold the actual value in {level} of cases. It did in "
        "{coverage} (95% interval: {interval}). A range is {width} wide on average.",
        level=words.limit(key, promised.level),
        coverage=words.shown(key),
        interval=words.interval(key, words.figures[key]),
        width=in_unit(words.value("interval_width"), words),
    )
    chart = size_chart(key, (promised.level, say("Promised")), words, WIDE)
    return Section("ranges", say("Predicted ranges"), lead, [chart])
