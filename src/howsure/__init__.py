"""howsure: predictions go in, and an evaluation that a sceptical reviewer can trust comes out."""

import lazy_loader as _lazy

from howsure._core import forks as _forks  # noqa: F401 (it must be there before any fork)

__version__ = "0.1.0"

# The names in __init__.pyi load on first use, so that importing and asking for help are instant.
__getattr__, _, __all__ = _lazy.attach_stub(__name__, __file__)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
