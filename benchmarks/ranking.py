"""Time Bradley-Terry with 1,000 resamples beside evalica's, for docs/evidence/speed.md.

python -m benchmarks.ranking crowd-comparisons.csv    # from github.com/dustalov/llmfao
"""

import argparse
import json
import statistics
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import pages

RESAMPLES, SYSTEM = 1000, "GPT 4"


def _seconds(work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, number=1, repeat=3))


def with_evalica(path: str) -> dict[str, object]:
    """Only the bootstrap is timed, on votes that are already in its own form."""
    import evalica
    import pandas as pd

    votes = pd.read_csv(path)
    sides = {"left": evalica.Winner.X, "right": evalica.Winner.Y, "tie": evalica.Winner.Draw}
    columns = votes["left"], votes["right"], votes["winner"].map(sides)
    options = {"n_resamples": RESAMPLES, "bootstrap_method": "percentile", "random_state": 0}

    def work() -> object:
        return evalica.bootstrap(evalica.bradley_terry, *columns, **options)

    logs = np.log(work().distribution)
    limits = (logs[SYSTEM] - logs.mean(axis=1)).quantile([0.025, 0.975])
    return {"seconds": _seconds(work), "limits": list(limits), "version": evalica.__version__}


def main() -> None:
    import polars as pl

    import howsure as hs
    from benchmarks.speed.run import peer_python

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("votes")
    parser.add_argument("--peers", type=Path, default=pages.ROOT / ".venv-peers", help="their venv")
    given = parser.parse_args()
    path = str(Path(given.votes).resolve())
    command = [peer_python(given.peers), "-m", "benchmarks.ranking", "--evalica", path]
    theirs = json.loads(subprocess.check_output(command, cwd=pages.ROOT))

    def resampled() -> hs.human.Ranking:
        """As evalica does: every vote on its own."""
        votes = pl.read_csv(path, columns=["left", "right", "winner"])
        return hs.human.rank(votes, method="bootstrap", n_resamples=RESAMPLES)

    calls = {
        "1,000 resamples of the votes": resampled,
        "The default, allowing for prompts and raters": lambda: hs.human.rank(
            path, item="prompt", rater="worker"
        ),
    }
    own = resampled().strengths[SYSTEM]
    if not np.allclose([own.low, own.high], theirs["limits"], atol=(own.high - own.low) / 8):
        sys.exit(f"The intervals differ: {own} against {theirs['limits']}.")
    rows = []
    for title, call in calls.items():
        seconds = _seconds(call)
        rows.append((title, f"{seconds:.2f} s", f"{theirs['seconds'] / seconds:.1f} times as fast"))
    peer = f"Against evalica {theirs['version']}'s 1,000 resamples, {theirs['seconds']:.1f} s"
    text = pages.table(("Work", "howsure", peer), rows)
    pages.fill("docs/evidence/speed.md", "ranking", text)
    print(text)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--evalica"]:
        print(json.dumps(with_evalica(sys.argv[2])))
    else:
        main()
