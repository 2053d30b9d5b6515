"""Which rows are worth a label, and what do a few labels and a cheap judge say together?"""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
