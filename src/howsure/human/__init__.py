"""What do people make of the outputs? Agreement, rubric scores, rankings and task studies.

The keyword arguments are the flags of `howsure study report`.
"""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
