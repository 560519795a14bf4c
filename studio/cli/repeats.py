"""An option that takes one value keeps only the last, which must not pass in silence."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from studio.cli.terminal import say


class NamingRepeats(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for option, times in Counter(given).items():
            if times > 1 and not (option.multiple or getattr(option, "is_flag", True)):
                say(
                    f"{max(option.opts, key=len)} was given {times} times, and only the last counts. "
                    "If it takes a list, give that once, with commas."
                )
        return super().parse_args(ctx, args)
