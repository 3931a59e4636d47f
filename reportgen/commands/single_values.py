"""A flag that takes one value, given several. Typer would keep the last and drop the others unseen."""

from copy import copy
from typing import Any

from typer.core import TyperCommand, TyperOption

from reportgen.errors import ReportgenError, listed


class SingleValuesCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        options = [copy(param) for param in self.get_params(ctx) if isinstance(param, TyperOption)]
        single = [option for option in options if not (option.multiple or option.is_flag)]
        for option in single:
            option.multiple = True
        collecting = TyperCommand(self.name, params=[*options], add_help_option=False)
        given = collecting.make_parser(ctx).parse_args(list(args))[0]
        for option in single:
            if len(values := dict.fromkeys(given.get(str(option.name), ()))) > 1:
                flag = max(option.opts, key=len)
                raise ReportgenError(f"{flag} takes one value, but found {listed(values)}. Give it once.")
        return super().parse_args(ctx, args)
