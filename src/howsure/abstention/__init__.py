"""When should the system not answer? When it is unsure, or the input is out of its scope."""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
