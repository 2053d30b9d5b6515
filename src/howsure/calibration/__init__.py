"""Can the scores be used as probabilities? Check them, correct them, and choose a threshold."""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
