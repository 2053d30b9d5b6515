"""How large a test set must be: for an interval of a given width, or to detect a difference."""

from howsure._core.sizing.paired import power
from howsure._core.sizing.width import sample_size

__all__ = ["power", "sample_size"]
