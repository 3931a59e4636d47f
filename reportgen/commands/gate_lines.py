"""The words for a gate that the summary of a report and a plan share."""

from reportgen.rendering.words.gate_text import GateText

WAIVED_AS = "no other version is champion"


def result_with_interval(text: GateText) -> str:
    result = f"{text.result} for {text.worst}" if text.worst else text.result
    return f"{result} ({text.interval})" if text.interval else result
