"""Of a flag given twice, the last would win and the first be lost without a word."""

from collections import Counter
from typing import Any

from typer.core import TyperOption

from howsure._cli.help import GroupedHelp
from howsure._core.errors import InputError

_REMEDIES = {
    "--model": "Give the other systems with --baseline.",
    "--group": "Name the broadest grouping, within which the others lie.",
    "--stratum": "Make one column of the combinations.",
    "--current": "Give other systems with --baseline, or several people with --rater.",
    "--shift": "Make a report for each, or one column that names the settings.",
    "--calibrate": "Make a report for each.",
    "--sample": "The last round's record holds them all.",
    "--human": "Give a folder or a quoted glob.",
}


class RefusingRepeats(GroupedHelp):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for each, count in Counter(given).items():
            if count > 1 and isinstance(each, TyperOption) and not (each.multiple or each.is_flag):
                name = each.opts[-1]
                remedy = _REMEDIES.get(name, "")
                if "--baseline" in remedy and not any("--baseline" in p.opts for p in self.params):
                    remedy = ""
                raise InputError(f"{name} can be given only once. {remedy}".strip())
        return super().parse_args(ctx, args)
