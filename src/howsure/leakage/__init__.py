"""Is the test set fair? Test rows that the model may have seen, and columns that give it away."""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
