"""Does the model beat how the job is done today, alone or together with the people who do it?"""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
