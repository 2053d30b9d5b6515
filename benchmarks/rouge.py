"""Time a whole report on ROUGE beside rouge-score's bare means, for docs/evidence/speed.md.

python -m benchmarks.rouge summaries.csv    # with the columns reference, bart and lead
"""

import csv
import json
import resource
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import pages

COPIES, COLUMNS, KINDS = 10, ("reference", "bart", "lead"), ("rouge1", "rouge2", "rougeL")

_OURS = "-m howsure report rows.csv --label reference --model bart --baseline lead"
_THEIRS = f"""
import csv, json, statistics
from rouge_score.rouge_scorer import RougeScorer
rows, score = list(csv.DictReader(open("rows.csv", encoding="utf-8"))), RougeScorer({KINDS}).score
scored = {{s: [score(row["reference"], row[s]) for row in rows] for s in {COLUMNS[1:]}}}
means = {{s + k: statistics.fmean(e[k][2] for e in scored[s]) for s in scored for k in {KINDS}}}
print(json.dumps(means))
"""


def _timed(arguments: list[str], folder: str) -> tuple[float, bytes]:
    """The median CPU time after a first run, and what was printed."""
    spent = []
    for _ in range(4):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        printed = subprocess.check_output([sys.executable, *arguments], cwd=folder)
        spent.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return statistics.median(spent[1:]), printed


def main(path: str) -> None:
    with Path(path).open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    copies = [[f"{row[name]} copy{k}" for name in COLUMNS] for k in range(COPIES) for row in rows]
    with TemporaryDirectory() as folder:
        with Path(folder, "rows.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([COLUMNS, *copies])
        flags = [f"--metric={kind}" for kind in KINDS] + ["-o", "page.html", "-o", "report.json"]
        own, _ = _timed([*_OURS.split(), *flags], folder)
        theirs, printed = _timed(["-c", _THEIRS], folder)
        estimates = json.loads(Path(folder, "report.json").read_bytes())["estimates"]
    found = {each["system"] + each["metric"]: each["value"] for each in estimates}
    if any(abs(found[name] - value) > 1e-9 for name, value in json.loads(printed).items()):
        sys.exit(f"The means are not the same: {found} against {printed}.")
    line = (
        f"{len(copies):,}",
        f"{own:.2f} s",
        f"{theirs:.2f} s",
        f"{theirs / own:.1f} times as fast",
    )
    text = pages.table(("Summaries", "howsure", "rouge-score", "Result"), [line])
    pages.fill("docs/evidence/speed.md", "rouge", text)
    print(text)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
