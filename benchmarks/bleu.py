"""Time a paired bootstrap of BLEU beside sacrebleu's, for docs/evidence/speed.md.

python -m benchmarks.bleu segments.csv    # with the columns ref_A, Online-A and LT22
"""

import csv
import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import pages

RESAMPLES, COLUMNS = 10_000, ("ref_A", "Online-A", "LT22")


def with_howsure(references: list[str], new: list[str], old: list[str]) -> float:
    import howsure as hs

    found = hs.compare("bleu", references, new, old, method="bootstrap", n_resamples=RESAMPLES)
    return found.difference.value


def with_sacrebleu(references: list[str], new: list[str], old: list[str]) -> float:
    from sacrebleu.metrics import BLEU
    from sacrebleu.significance import PairedTest

    metrics = {"BLEU": BLEU(references=[references])}
    test = PairedTest([("old", old), ("new", new)], metrics, None, "bs", RESAMPLES)
    first, second = test()[1]["BLEU"]
    return second.score - first.score


def _measure(work: str, path: str) -> None:
    with Path(path).open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    start = time.perf_counter()
    value = {"howsure": with_howsure, "sacrebleu": with_sacrebleu}[work](
        *([row[name] for row in rows] for name in COLUMNS)
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    print(json.dumps([time.perf_counter() - start, peak / 1e6, value]))


def main(path: str) -> None:
    def run(work: str) -> list[float]:
        command = [sys.executable, "-m", "benchmarks.bleu", str(Path(path).resolve()), work]
        runs = [json.loads(subprocess.check_output(command, cwd=pages.ROOT)) for _ in range(4)]
        return [statistics.median(each) for each in zip(*runs[1:], strict=True)]

    own, theirs = run("howsure"), run("sacrebleu")
    if abs(own[2] - theirs[2]) > 1e-9:
        sys.exit(f"The differences are not the same: {own[2]} against {theirs[2]}.")
    rows = [
        (
            "Time",
            f"{own[0]:.2f} s",
            f"{theirs[0]:.2f} s",
            f"{theirs[0] / own[0]:.1f} times as fast",
        ),
        (
            "Peak memory",
            f"{own[1]:,.0f} MB",
            f"{theirs[1]:,.0f} MB",
            f"{own[1] / theirs[1]:.2f} times as much",
        ),
    ]
    text = pages.table(("Cost", "howsure", "sacrebleu", "Result"), rows)
    pages.fill("docs/evidence/speed.md", "bleu", text)
    print(text)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        _measure(sys.argv[2], sys.argv[1])
    elif len(sys.argv) == 2:
        main(sys.argv[1])
    else:
        sys.exit(__doc__)
