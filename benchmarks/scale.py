"""Report on made-up rows with two workers of 2 GB, for the page on speed.

python -m benchmarks.scale [--plain] [ROWS...]

Without ROWS it takes 10, 30 and 100 million, and fills in the page. Every size gets new workers.
The files, and what the workers move to disk, take 70 bytes a row in the temporary folder.
With --plain the rows have no ids, groups or weights, take 45 bytes, and are by default a billion.
Those get no floor, since it holds them all in memory.
"""

import os
import platform
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import distributed
import numpy as np
import polars as pl
from scipy.special import expit

import howsure as hs
from benchmarks import pages
from howsure._cluster.workers import local_cluster
from howsure._core.tables import chunks

PART = 1_000_000
USERS = 5_000_000
SIZES = (10 * PART, 30 * PART, 100 * PART)
BYTES_A_ROW, BYTES_A_PLAIN_ROW = 70, 45
FLAGS = "--label y --model new --baseline old --slice region"
DESIGN = {"--group": "user", "--weight": "weight", "--id": "id"}
_FLOOR = """
import sys, polars as pl
table = pl.read_parquet(sys.argv[1])
for scores in table.select("new", "old"): scores.to_numpy().argsort()
"""
_TO_BYTES = 1 if sys.platform == "darwin" else 1024


def made_up(part: int, luck: np.ndarray, rows: int = PART) -> pl.DataFrame:
    """Every user may turn up in every part, and has luck of their own."""
    rng = np.random.default_rng([1, part])
    user = (len(luck) * rng.random(rows) ** 1.5).astype(np.int64)
    signal = 1.5 * rng.normal(size=rows) - 1.5
    return pl.DataFrame(
        {
            "id": part * PART + np.arange(rows),
            "user": user,
            "region": pl.Series(["east", "north", "south", "west"]).gather(user % 4),
            "weight": rng.lognormal(0, 0.5, rows),
            "y": (rng.random(rows) < expit(signal + luck[user])).astype(np.int8),
            "new": expit(signal),
            "old": expit(signal + 0.5 * rng.normal(size=rows)),
        }
    )


def _count_reads(dask_worker: distributed.Worker) -> None:
    """From now on: the rows that this worker parses, and the files that it takes a checksum of."""
    read, checksum = chunks.read_chunk, chunks.sha256_of
    dask_worker.reads = counts = Counter[str]()

    def counted_read(*arguments: object) -> object:
        part = read(*arguments)
        counts["rows"] += len(part.places)
        return part

    chunks.read_chunk = counted_read
    chunks.sha256_of = lambda path: counts.update(["files"]) or checksum(path)


def _usage(dask_worker: distributed.Worker) -> tuple[float, int, Counter[str]]:
    own = resource.getrusage(resource.RUSAGE_SELF)
    return own.ru_utime + own.ru_stime, own.ru_maxrss * _TO_BYTES, dask_worker.reads


def _floor(folder: Path) -> float:
    """The CPU time of one process that holds all the rows, and sorts each column of scores."""
    command = [sys.executable, "-c", _FLOOR, f"{folder}/*.parquet"]
    _, status, used = os.wait4(subprocess.Popen(command).pid, 0)
    if status:
        sys.exit("The floor's process failed. It needs 100 bytes of memory a row.")
    return used.ru_utime + used.ru_stime


def _measured(rows: int, folder: Path, design: dict[str, str]) -> tuple[str, ...]:
    saved = folder / "report.json"
    with local_cluster(2, memory_limit="2GB") as cluster, distributed.Client(cluster) as client:
        client.run(_count_reads)
        before, scheduler = client.run(_usage), time.process_time()
        command = [sys.executable, "-m", "howsure", "report", f"{folder}/*.parquet", *FLAGS.split()]
        command += [f"{flag}={column}" for flag, column in design.items()]
        command += ["--scheduler", cluster.scheduler_address, "-o", str(saved)]
        start = time.perf_counter()
        _, status, own = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        seconds, after = time.perf_counter() - start, client.run(_usage)
        scheduler = time.process_time() - scheduler
    if status or set(after) != set(before):
        sys.exit(f"The run on {rows:,} rows failed, or lost a worker.")
    report = hs.load(saved).to_dict()
    if report["rows"]["used"] != rows:
        sys.exit("The report did not use every row.")
    cpu = sum(after[each][0] - before[each][0] for each in after)
    cpu += scheduler + own.ru_utime + own.ru_stime
    counts = sum((reads for *_, reads in after.values()), Counter())
    return (
        f"{report['rows']['used']:,}",
        f"{report['design']['groups']:,}" if design else "none",
        f"{seconds:.0f} s",
        f"{cpu:.0f} s",
        f"{cpu / rows * 1e6:.1f} s",
        *([f"{cpu / _floor(folder):.1f}"] if design else []),
        f"{counts['rows'] / rows + counts['files'] / -(-rows // PART):.2f}",
        f"{max(peak for _, peak, _ in after.values()) / 1e9:.2f} GB",
        f"{own.ru_maxrss * _TO_BYTES / 1e9:.2f} GB",
        f"{report['cluster']['rank_error']:.6f}",
    )


def main(given: list[int], *, plain: bool) -> None:
    sizes, design = given or ([1000 * PART] if plain else SIZES), {} if plain else DESIGN
    needed = (BYTES_A_PLAIN_ROW if plain else BYTES_A_ROW) * max(sizes)
    free = shutil.disk_usage(tempfile.gettempdir()).free
    if needed > free:
        sys.exit(f"This needs {needed / 1e9:.0f} GB of disk, and {free / 1e9:.0f} GB are free.")
    luck, lines, written = np.random.default_rng(0).normal(size=USERS), [], 0
    header = ("Rows", "Groups", "Wall time", "CPU time", "CPU per million rows")
    header += ("Times the floor",) * (not plain)
    header += ("Reads", "Peak of a worker", "Peak of the client", "Bound on rank error")
    print(*header, sep=" | ")
    with tempfile.TemporaryDirectory() as temporary:
        for rows in sorted(sizes):
            for part in range(written // PART, -(-rows // PART)):
                table = made_up(part, luck, min(PART, rows - part * PART))
                table = table.drop(DESIGN.values()) if plain else table
                table.write_parquet(Path(temporary, f"part-{part:04}.parquet"))
            written = rows
            lines.append(_measured(rows, Path(temporary), design))
            print(*lines[-1], sep=" | ", flush=True)
    machine = (
        f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}, "
        f"distributed {distributed.__version__}, polars {pl.__version__}."
    )
    if not given:
        text = pages.table(header, lines) + f"\n\n{machine}" * (not plain)
        pages.fill("docs/evidence/speed.md", "billion" if plain else "scale", text)


if __name__ == "__main__":
    numbers = [int(each.replace(",", "")) for each in sys.argv[1:] if each != "--plain"]
    main(numbers, plain="--plain" in sys.argv)
