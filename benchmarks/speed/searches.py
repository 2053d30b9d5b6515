"""One search, in a process of its own so that its peak memory is its own. It prints JSON.

python -m benchmarks.speed.searches howsure | sliceline | TRAINING_TEXTS
"""

import json
import resource
import sys
import time

import numpy as np

ROWS, COLUMNS = 1_000_000, 20
# On all the rows, sliceline asks for 17 GB in one piece, even for slices of two columns.
SLICELINE_ROWS = 200_000
TEST_TEXTS, PLANTED, VOCABULARY = 10_000, 1000, 30_000


def planted_rows() -> tuple[np.ndarray, np.ndarray]:
    """Columns of 2 to 11 values, and 40% errors against 12% where two of them are 0."""
    rng = np.random.default_rng(0)
    rows = rng.integers(2 + np.arange(COLUMNS) % 10, size=(ROWS, COLUMNS))
    weak = (rows[:, 1] == 0) & (rows[:, 2] == 0)
    return rows, (rng.random(ROWS) < np.where(weak, 0.4, 0.12)) * 1.0


def with_howsure() -> dict[str, float]:
    import howsure as hs

    find, (rows, errors) = hs.slices.find, planted_rows()
    start = time.perf_counter()
    found = find({f"c{i}": column for i, column in enumerate(rows.T)}, errors)
    return {
        "seconds": time.perf_counter() - start,
        "found": found.findings[0].rule == "c1 = 0 and c2 = 0",
    }


def with_sliceline() -> dict[str, float]:
    from sliceline.slicefinder import Slicefinder

    rows, errors = (each[:SLICELINE_ROWS] for each in planted_rows())
    finder = Slicefinder(alpha=0.95, k=1, max_l=2, min_sup=0.05, verbose=False)
    finder.fit(rows[:2000], errors[:2000])  # Its kernels are compiled before the clock starts.
    start = time.perf_counter()
    best = finder.fit(rows, errors).top_slices_[0]
    conditions = {place: value for place, value in enumerate(best) if value is not None}
    return {"seconds": time.perf_counter() - start, "found": conditions == {1: 0, 2: 0}}


def sentences(count: int, rng: np.random.Generator) -> list[str]:
    """Of 5 to 25 words, which are as unequally common as those of a language."""
    shares = 1 / np.arange(1, VOCABULARY + 1)
    lengths = rng.integers(5, 26, count)
    names = np.array([f"w{i}" for i in range(VOCABULARY)], object)
    words = names[rng.choice(VOCABULARY, lengths.sum(), p=shares / shares.sum())].tolist()
    return [
        " ".join(words[end - n : end]) for n, end in zip(lengths, lengths.cumsum(), strict=True)
    ]


def edited(text: str, rng: np.random.Generator) -> str:
    """One word is replaced, removed or added."""
    words, kind = text.split(), rng.integers(3)
    at = rng.integers(len(words))
    words[at : at + (kind < 2)] = [f"w{VOCABULARY + rng.integers(100)}"] * int(kind != 1)
    return " ".join(words)


def near_duplicates(count: int) -> dict[str, float]:
    import howsure as hs

    rng = np.random.default_rng(0)
    train, test = sentences(count, rng), sentences(TEST_TEXTS - PLANTED, rng)
    test = [edited(train[at], rng) for at in rng.choice(count, PLANTED, replace=False)] + test
    hs.leakage.check({"text": train[:100]}, {"text": test[:100]}, text="text")
    start = time.perf_counter()
    near = hs.leakage.check({"text": train}, {"text": test}, text="text").near
    return {"seconds": time.perf_counter() - start, "found": np.sum(near < PLANTED) / PLANTED}


if __name__ == "__main__":
    work = {"howsure": with_howsure, "sliceline": with_sliceline}.get(sys.argv[1])
    result = work() if work else near_duplicates(int(sys.argv[1]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        json.dumps(result | {"gigabytes": peak * (1 if sys.platform == "darwin" else 1024) / 1e9})
    )
