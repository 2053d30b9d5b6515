"""What happens when conditions change? Perturbations, checklists and attacks on a model."""

import lazy_loader as _lazy

__getattr__, __dir__, __all__ = _lazy.attach_stub(__name__, __file__)
