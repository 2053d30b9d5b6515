"""Report on up to 100,000,000 made-up rows with two workers of 2 GB, for the page on speed.

python -m benchmarks.scale [MILLIONS...]

The rows take 3 GB in a temporary folder. Every size gets new workers.
"""

import os
import platform
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import distributed
import numpy as np
import polars as pl
from scipy.special import expit

import howsure as hs
from benchmarks import pages
from howsure._cluster.workers import local_cluster

PART = 1_000_000
USERS = 5_000_000
SIZES = (10, 30, 100)
FLAGS = "--label y --model new --baseline old --slice region --group user --weight weight --id id"
_TO_BYTES = 1 if sys.platform == "darwin" else 1024


def made_up(part: int, luck: np.ndarray, rows: int = PART) -> pl.DataFrame:
    """Every user may turn up in every part, and has luck of their own."""
    rng = np.random.default_rng([1, part])
    user = (len(luck) * rng.random(rows) ** 1.5).astype(np.int64)
    signal = 1.5 * rng.normal(size=rows) - 1.5
    return pl.DataFrame(
        {
            "id": part * rows + np.arange(rows),
            "user": user,
            "region": pl.Series(["east", "north", "south", "west"]).gather(user % 4),
            "weight": rng.lognormal(0, 0.5, rows),
            "y": (rng.random(rows) < expit(signal + luck[user])).astype(np.int8),
            "new": expit(signal),
            "old": expit(signal + 0.5 * rng.normal(size=rows)),
        }
    )


def _usage() -> tuple[int, float, int]:
    own = resource.getrusage(resource.RUSAGE_SELF)
    return os.getpid(), own.ru_utime + own.ru_stime, own.ru_maxrss * _TO_BYTES


def _measured(millions: int, folder: Path) -> tuple[str, ...]:
    saved = folder / "report.json"
    with local_cluster(2, memory_limit="2GB") as cluster, distributed.Client(cluster) as client:
        before, scheduler = client.run(_usage), time.process_time()
        command = [sys.executable, "-m", "howsure", "report", f"{folder}/*.parquet", *FLAGS.split()]
        command += ["--scheduler", cluster.scheduler_address, "-o", str(saved)]
        start = time.perf_counter()
        _, status, own = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        seconds, after = time.perf_counter() - start, client.run(_usage)
        scheduler = time.process_time() - scheduler
    if status or set(after) != set(before):
        sys.exit(f"The run on {millions} million rows failed, or lost a worker.")
    report = hs.load(saved).to_dict()
    if report["rows"]["used"] != millions * PART:
        sys.exit("The report did not use every row.")
    cpu = sum(after[each][1] - before[each][1] for each in after)
    cpu += scheduler + own.ru_utime + own.ru_stime
    return (
        f"{report['rows']['used']:,}",
        f"{report['design']['groups']:,}",
        f"{seconds:.0f} s",
        f"{cpu:.0f} s",
        f"{cpu / millions:.1f} s",
        f"{max(peak for _, _, peak in after.values()) / 1e9:.2f} GB",
        f"{own.ru_maxrss * _TO_BYTES / 1e9:.2f} GB",
        f"{report['cluster']['rank_error']:.6f}",
    )


def main(sizes: list[int]) -> None:
    luck, lines, written = np.random.default_rng(0).normal(size=USERS), [], 0
    with tempfile.TemporaryDirectory() as temporary:
        for millions in sorted(sizes or SIZES):
            for part in range(written, millions):
                made_up(part, luck).write_parquet(Path(temporary, f"part-{part:03}.parquet"))
            written = millions
            lines.append(_measured(millions, Path(temporary)))
            print(*lines[-1], sep=" | ", flush=True)
    header = ("Rows", "Groups", "Wall time", "CPU time", "CPU per million rows")
    header += ("Peak of a worker", "Peak of the client", "Bound on rank error")
    machine = (
        f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}, "
        f"distributed {distributed.__version__}, polars {pl.__version__}."
    )
    if not sizes:
        pages.fill("docs/evidence/speed.md", "scale", f"{pages.table(header, lines)}\n\n{machine}")


if __name__ == "__main__":
    main([int(each) for each in sys.argv[1:]])
