"""Every public name, signature, field, flag and key is pinned, since each is kept for good.

To add one on purpose, run this file as a script. A line of the list may grow, but never go.
"""

import ast
import dataclasses
import inspect
import pkgutil
import typing
from pathlib import Path

import typer

import howsure
from howsure._array_options import Options
from howsure._cli.app import app
from howsure._core.results import Note
from howsure._plans.plan_file import TABLES
from howsure._tasks.catalogue import CATALOGUE

PINNED = Path(__file__).with_name("public_surface.txt")
# Users call a class unless it is frozen, with these exceptions.
MADE_BY_HOWSURE = {"hs.Report", "hs.labels.Sample", "hs.InputError"}
MADE_BY_USERS = {f"hs.stress.{each}" for each in ("Attack", "Check", "Injection", "Perturbation")}
TOPICS = [each for name in howsure.__all__ if inspect.ismodule(each := getattr(howsure, name))]
MODULES = [howsure, *TOPICS]
# A note stands in most results, and is pinned once.
EXPORTED = {Note, *(getattr(module, key) for module in MODULES for key in module.__all__)}
MADE = ("<lambda>", "__annotate__")


def signature(function):
    own = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in own.parameters.values()]
    return str(own.replace(parameters=bare, return_annotation=own.empty))


def members(name, kind):
    """Also those that it inherits from howsure's own classes."""
    if dataclasses.is_dataclass(kind):
        yield from (f"{name}.{e.name}" for e in dataclasses.fields(kind) if e.name[0] != "_")
    is_result = dataclasses.is_dataclass(kind) and kind.__dataclass_params__.frozen
    if name not in MADE_BY_HOWSURE and (name in MADE_BY_USERS or not is_result):
        yield f"{name}{signature(kind)}"
    for base in (each for each in kind.__mro__ if each.__module__.startswith("howsure")):
        for key, member in vars(base).items():
            if key[0] != "_":
                is_call = inspect.isfunction(member) or isinstance(
                    member, classmethod | staticmethod
                )
                yield f"{name}.{key}{signature(getattr(kind, key)) if is_call else ''}"


def _is_written_out(method):
    return "howsure" in method.__code__.co_filename and method.__code__.co_name not in MADE


def attributes(name, kind):
    """Those that its methods set."""
    bases = (each for each in kind.__mro__ if each.__module__.startswith("howsure"))
    methods = (each for base in bases for each in vars(base).values() if inspect.isfunction(each))
    for method in (each for each in methods if _is_written_out(each)):
        for node in ast.walk(ast.parse("if True:\n" + inspect.getsource(method))):
            is_set = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if is_set and ast.unparse(node.value) == "self" and node.attr[0] != "_":
                yield f"{name}.{node.attr}"


def classes_in(hint):
    if inspect.isclass(hint) and hint.__module__.startswith("howsure"):
        yield hint
    for each in typing.get_args(hint):
        yield from classes_in(each)


def parts(name, kind):
    """The results within a result, which have no public name, by the way to them."""
    hints = typing.get_type_hints(kind) if dataclasses.is_dataclass(kind) else {}
    for field, hint in hints.items():
        for part in classes_in(hint):
            if field[0] != "_" and part not in EXPORTED:
                yield from (*members(f"{name}.{field}", part), *parts(f"{name}.{field}", part))


def names(prefix, module):
    for key in module.__all__:
        found, name = getattr(module, key), f"{prefix}.{key}"
        if inspect.ismodule(found):
            yield from names(name, found)
        elif inspect.isclass(found):
            yield from (name, *members(name, found), *attributes(name, found), *parts(name, found))
        else:
            yield name + signature(found)


def commands(name, command):
    yield name
    for each in command.params:
        spelled = " ".join(each.opts) if each.param_type_name == "option" else each.name.upper()
        has_default = each.default is not None and each.default is not False
        yield f"{name} {spelled}{' ...' * each.multiple}" + f" = {each.default}" * has_default
    for key, part in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {key}", part)


def surface():
    lines = [*names("hs", howsure), *commands("howsure", typer.main.get_command(app))]
    lines += members("hs.Estimate.warnings", Note)
    lines += [f"option {name}" for name in Options.__annotations__]
    lines += [f"metric {name}" for name in CATALOGUE]
    lines += [f"plan {table}.{key}" for table, kind in TABLES.items() for key in kind.model_fields]
    return sorted(set(lines))


def test_the_public_surface_is_the_pinned_one():
    pinned, found = set(PINNED.read_text("utf-8").splitlines()), set(surface())
    assert pinned - found == set(), "These were public, and programs may rely on them."
    assert found - pinned == set(), "If these are meant to be public, run this file as a script."


def test_no_module_is_public_by_accident():
    modules = (each.name for each in pkgutil.walk_packages(howsure.__path__, "howsure."))
    public = {name for name in modules if "._" not in name}
    # Its one function is `hs.cross_validate`, and its modules are private.
    assert public == {topic.__name__ for topic in TOPICS} | {"howsure.retraining"}


if __name__ == "__main__":
    PINNED.write_text("\n".join(surface()) + "\n", "utf-8")
