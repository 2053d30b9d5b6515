"""What a default method has to reach."""

from benchmarks.coverage.store import Row

SETS = 2000
SETS_AFTER_A_MISS = 20_000

# At the 95% level.
LEAST_MEAN_COVERAGE = 0.94
LEAST_COVERAGE = 0.91
MOST_FALSE_ALARMS = 0.065
# On 1,000 independent rows, against the percentile bootstrap wherever that covers 94%.
MOST_WIDTH_RATIO = 1.15


def misses(row: Row) -> bool:
    if row.level != 0.95:
        return False
    if row.question in ("null", "no weak slice"):
        return row.rejected > MOST_FALSE_ALARMS
    return row.question != "a weak slice" and row.covered < LEAST_COVERAGE
