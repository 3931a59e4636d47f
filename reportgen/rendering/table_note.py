"""The small print under a table."""

from reportgen.rendering.document import Table
from reportgen.rendering.words.wording import Wording
from reportgen.resources import translatable as _

WIDENED_NOTE = _("† Widened, because few cases decide the figure.")


def table_note(table: Table, words: Wording) -> str:
    """Return the table's note, and the meaning of the mark on a widened interval if it has one."""
    return words.sentences(table.note, words.say(WIDENED_NOTE) if table.has_widened_interval else "")
