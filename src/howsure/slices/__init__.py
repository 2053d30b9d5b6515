"""Where does it fail? Search for weak slices, measure gaps, and follow a shift in the data."""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
