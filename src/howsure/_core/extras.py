"""Packages that only some features need."""

from importlib import import_module
from typing import Any

from howsure._core.errors import InputError


def needed(module: str, purpose: str) -> Any:
    """The module, or a refusal that says how to get it."""
    try:
        return import_module(module)
    except ImportError:
        package = {"PIL": "pillow"}.get(top := module.partition(".")[0], top)
        raise InputError(f"{purpose} need the package {package}: pip install {package}") from None
