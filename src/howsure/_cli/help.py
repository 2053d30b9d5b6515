"""Declaring flags, listing them in named groups, and refusing one that is given twice."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from inspect import Parameter, signature
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperCommand, TyperOption

from howsure._core.errors import InputError
from howsure._core.wording import flag_of
from howsure._engine.options import declared, help_of

# A longer flag stands on a line of its own, which leaves the text room in 80 columns.
_FLAG_WIDTH = 22
_Command = TypeVar("_Command", bound=Callable[..., None])


def flag(
    names: str, metavar: str | None, text: str, default: str | None = None, group: str = "Options"
) -> Any:
    """A switch has no `metavar`. `default` is in words, where the value would not explain it."""
    return typer.Option(
        *names.split(),
        metavar=metavar,
        help=text,
        show_default=default or True,
        rich_help_panel=group,
    )


def flags_under(heading: str) -> Callable[..., Any]:
    """`flag`, for one group. Groups are listed in the order of their first flags."""
    return partial(flag, group=heading)


def with_flags(*kinds: type, headings: Sequence[str] = ()) -> Callable[[_Command], _Command]:
    """Gives a command the options that these dataclasses declare, as its `**flags`."""

    def heading(parameter: Parameter) -> Any:
        return parameter.annotation.__metadata__[0].rich_help_panel

    def declare(command: _Command) -> _Command:
        *own, _ = signature(command).parameters.values()
        arguments = [each for each in own if each.kind is not Parameter.KEYWORD_ONLY]
        flags = [*(each for kind in kinds for each in _parameters(kind)), *own[len(arguments) :]]
        order = headings or [*map(heading, flags)]
        every = [*arguments, *sorted(flags, key=lambda each: order.index(heading(each)))]
        # Typer makes a command's flags from its signature.
        vars(command)["__signature__"] = signature(command).replace(parameters=every)
        command.__annotations__ = {each.name: each.annotation for each in every}
        return command

    return declare


def _parameters(kind: type) -> Iterator[Parameter]:
    texts = help_of(kind)
    for name, each in declared(kind).items():
        shown = flag(
            flag_of(name), each.form.metavar, texts[name], each.default_words, each.heading
        )
        default = None if each.default in ((), {}) else each.default
        annotation = Annotated[each.form.flag_type | None, shown]  # type: ignore[name-defined]
        yield Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def term(parameter: Any) -> str:
    """`-o, --output FILE`, or an argument's `FILE...`."""
    if not isinstance(parameter, TyperOption):
        name = f"{parameter.metavar}{'...' * (parameter.nargs == -1)}"
        return name if parameter.required else f"[{name}]"
    return f"{', '.join(sorted(parameter.opts, key=len))} {parameter.metavar or ''}".strip()


def meaning(parameter: Any) -> str:
    is_flag = isinstance(parameter, TyperOption)
    repeats, required = is_flag and parameter.multiple, is_flag and parameter.required
    return f"{parameter.help}{' Repeatable.' * repeats}{' Required.' * required}"


def default_of(parameter: Any) -> str:
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    return "" if parameter.default is None or parameter.default is False else str(parameter.default)


def grouped(parameters: list[Any]) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = {}
    for each in parameters:
        heading = each.rich_help_panel if isinstance(each, TyperOption) else "Arguments"
        groups.setdefault(heading or "Options", []).append(each)
    return groups


class GroupedHelp(TyperCommand):
    """Typer groups flags only in its boxed help, which is slow to load and hard to copy from."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*map(term, grouped(self.params).get("Arguments", [])), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        indent = 4 + min(max((len(term(each)) for each in self.params), default=0), _FLAG_WIDTH)
        for heading, parameters in grouped(self.params).items():
            with formatter.section(heading):
                for each in parameters:
                    formatter.write(_entry(each, indent, formatter.width))


def _entry(parameter: Any, indent: int, width: int) -> str:
    """Typer's own list would break flags and file names at their hyphens."""
    name, default = f"  {term(parameter)}  ", default_of(parameter)
    text = meaning(parameter) + f" Default: {default}." * bool(default)
    lines = textwrap.wrap(text, width - indent, break_on_hyphens=False, break_long_words=False)
    new_line = "\n" + " " * indent
    opening = name.ljust(indent) if len(name) <= indent else name.rstrip() + new_line
    return opening + new_line.join(lines) + "\n"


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
    """Of a flag given twice, the last would win and the first be lost without a word."""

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
