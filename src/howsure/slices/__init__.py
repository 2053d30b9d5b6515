"""Where does it fail? Search for weak slices, measure gaps, and follow a shift in the data."""

from howsure.slices._find import find
from howsure.slices._gaps import Gaps, gaps
from howsure.slices._results import Finding, Search
from howsure.slices._shift import shift
from howsure.slices._shift_results import Shift

__all__ = ["Finding", "Gaps", "Search", "Shift", "find", "gaps", "shift"]
