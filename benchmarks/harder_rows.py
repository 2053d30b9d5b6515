"""How often a slice is called harder rows, rightly and wrongly, for docs/evidence/coverage.md.

python -m benchmarks.harder_rows
"""

import numpy as np

import howsure as hs
from benchmarks import pages

SETS = 500


def called(rows: int, loss: float, seed: int) -> str:
    """The slice has more of the harder class, and is also worse by `loss` within each class."""
    rng = np.random.default_rng(seed)
    inside = rng.random(rows) < 0.2
    label = rng.random(rows) < np.where(inside, 0.3, 0.1)
    right = rng.random(rows) < np.where(label, 0.5, 0.95) - loss * inside
    table = {"y": label, "p": label == right, "part": np.where(inside, "in", "out")}
    saved = hs.evaluate(table, label="y", model="p", metrics="accuracy", slices="part").to_dict()
    if saved["harder_rows"]:
        return "harder"
    return "weak" if any(each["verdict"] == "weaker" for each in saved["slice_tests"]) else "none"


def main() -> None:
    lines = []
    for truth, loss in (("only the mix differs", 0.0), ("also 5 points worse", 0.05)):
        for rows in (1000, 5000):
            found = [called(rows, loss, seed) for seed in range(SETS)]
            shares = (f"{found.count(each) / SETS:.0%}" for each in ("harder", "weak", "none"))
            lines.append((truth, f"{rows:,}", *shares))
    header = ("In truth", "Rows", "Called harder rows", "Called weak", "Not flagged")
    pages.fill("docs/evidence/coverage.md", "harder rows", pages.table(header, lines))


if __name__ == "__main__":
    main()
