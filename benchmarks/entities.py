"""Time a report on entities beside seqeval's bare numbers, for docs/evidence/speed.md.

python -m benchmarks.entities gold.conll new.conll old.conll
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import pages

TIMES, RUNS = 10, 3
PEERS = ("classification_report", "f1_score")
SEQEVAL = """
import sys
from seqeval.metrics import classification_report, f1_score
def tags(path):
    sentences = open(path, encoding="utf-8").read().strip().split("\\n\\n")
    return [[line.split()[-1] for line in each.splitlines()] for each in sentences]
truth, *systems = map(tags, sys.argv[2:])
def in_full(truth, said):
    return classification_report(truth, said, output_dict=True)["micro avg"]["f1-score"]
print([float((f1_score if sys.argv[1] == "f1_score" else in_full)(truth, e)) for e in systems])
"""


def _seconds(*arguments: object) -> tuple[float, str]:
    """Of all its threads, so that other work on the machine does not count."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.check_output([sys.executable, *map(str, arguments)], text=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, printed


def main(given: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{name}.conll") for name in ("gold", "new", "old")]
        for path, source in zip(paths, given, strict=True):
            path.write_text((Path(source).read_text("utf-8").strip() + "\n\n") * TIMES, "utf-8")
        saved, page = Path(folder, "report.json"), Path(folder, "report.html")
        report = ("-m", "howsure", "report", *paths, "-o", page, "-o", saved)
        commands = [report, *(("-c", SEQEVAL, peer, *paths) for peer in PEERS)]
        runs = [[_seconds(*each) for each in commands] for _ in range(RUNS)]
        found = [e["value"] for e in json.loads(saved.read_text("utf-8"))["estimates"][:2]]
    if max(abs(a - b) for a, b in zip(found, json.loads(runs[0][1][1]), strict=True)) > 1e-9:
        sys.exit(f"The values are not the same: {found} against {runs[0][1][1]}")
    own, *theirs = (statistics.median(t for t, _ in each) for each in zip(*runs, strict=True))
    rows = [
        (f"`{peer}`", f"{time:.1f} s", f"{own:.1f} s", f"{time / own:.1f} times as fast")
        for peer, time in zip(PEERS, theirs, strict=True)
    ]
    text = pages.table(("seqeval's call", "Its time", "howsure's whole report", "Result"), rows)
    pages.fill("docs/evidence/speed.md", "entities", text)
    print(text)


if __name__ == "__main__":
    main(sys.argv[1:]) if len(sys.argv) == 4 else sys.exit(__doc__)
