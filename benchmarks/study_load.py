"""How long the rating app takes to save an answer while 50 simulated raters work at once.

python -m benchmarks.study_load [FOLDER]    the study goes in FOLDER, whose disk is then measured
"""

import os
import random
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np

from howsure.human._study.creating import create
from howsure.human._study.description import read_description
from howsure.human._study.export import read_study

RATERS = 50
STUDY = f"""
format = 1
kind = "pairwise"
title = "Load"
instructions = "Choose one."
question = "Which is better?"
items = {{ table = "items.csv", id = "id", show = ["prompt"], systems = ["a", "b"] }}
raters = {{ who = "Simulated", outside = false, count = {RATERS}, per_item = 5 }}
"""
WINNERS = {"1": "left", "2": "tie", "3": "right"}


def make_study(folder: Path, screens: int) -> Path:
    """Each rater gets so many `screens`, with 3,000 characters on each."""
    rows = (f"{i},{i:p<1000},{i:a<1000},{i:b<1000}\n" for i in range(screens * RATERS // 5))
    (folder / "items.csv").write_text("id,prompt,a,b\n" + "".join(rows))
    (path := folder / "load.toml").write_text(STUDY)
    return create(read_description(path), path, replace=False).database


@contextmanager
def serving(study: Path, port: int = 0):
    """The real command on loopback. Gives its process, and each rater's link."""
    command = [sys.executable, "-m", "howsure", "study", "serve", str(study), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = iter(lambda: process.stdout.readline().strip(), "")
            yield process, dict(line.rsplit(maxsplit=1) for line in lines)
        finally:
            process.kill()


@dataclass
class SimulatedRater:
    """Follows its link as a browser does, until it is done or the server is gone."""

    name: str
    link: str
    pause: float = 0
    acknowledged: dict[int, str] = field(default_factory=dict)
    waits: list[tuple[float, float]] = field(default_factory=list)
    is_done: bool = False

    def work(self) -> None:
        address = urlsplit(self.link)
        with closing(HTTPConnection(address.netloc, timeout=60)) as connection:

            def ask(page, form=None):
                path = address.path.removesuffix("start") + page
                connection.request("POST" if form else "GET", path, form and urlencode(form))
                response = connection.getresponse()
                return response, response.read().decode()

            try:
                self._answer_all(ask)
            except (OSError, HTTPException):
                return

    def _answer_all(self, ask) -> None:
        choices = random.Random(self.name)
        position = re.search(r'href="\./(\d+)"', ask("start")[1])[1]
        page = ask(position)[1]
        while "<form" in page:
            time.sleep(choices.uniform(0, 2 * self.pause))
            choice, start = choices.choice(list(WINNERS)), time.perf_counter()
            response, _ = ask(position, {"q1": choice, "revision": 0, "seconds": 1})
            if response.status != 303:
                raise RuntimeError(f"{self.name} got status {response.status}")
            saved = time.perf_counter()
            self.acknowledged[int(position)] = WINNERS[choice]
            position = response.headers["location"].removeprefix("./")
            page = ask(position)[1]
            self.waits.append((saved - start, time.perf_counter() - start))
        self.is_done = "Thank you" in page


def acknowledged(raters: list[SimulatedRater]) -> set[tuple]:
    return {(each.name, *answer) for each in raters for answer in each.acknowledged.items()}


def stored(study: Path) -> set[tuple]:
    columns = read_study(study)[1]
    return set(zip(columns["rater"], columns["order"], columns["winner"], strict=True))


def fsync_milliseconds(folder: Path) -> float:
    times = []
    with (folder / "probe").open("wb", buffering=0) as file:
        for _ in range(100):
            start = time.perf_counter()
            file.write(bytes(4096))
            os.fsync(file.fileno())
            times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))


def main(parent: str | None = None) -> None:
    print("| pause between answers | answers | lost | a second | saved (ms) | next page (ms) |")
    print("|---|---|---|---|---|---|")
    for pause in (1, 0):
        with tempfile.TemporaryDirectory(dir=parent) as folder:
            study, fsync = make_study(Path(folder), screens=40), fsync_milliseconds(Path(folder))
            with serving(study) as (_, links), ThreadPoolExecutor(RATERS) as pool:
                raters = [SimulatedRater(name, link, pause) for name, link in links.items()]
                start = time.perf_counter()
                list(pool.map(SimulatedRater.work, raters))
                seconds = time.perf_counter() - start
            if not all(each.is_done for each in raters):
                sys.exit("A simulated rater was cut off.")
            lost = len(acknowledged(raters) - stored(study))
        waits = 1000 * np.array([wait for each in raters for wait in each.waits])
        saved, shown = (
            " / ".join(f"{each:.0f}" for each in column)
            for column in np.percentile(waits, [50, 95, 99], axis=0).T
        )
        cells = [f"{pause} s", f"{len(waits):,}", lost, round(len(waits) / seconds), saved, shown]
        print(f"| {' | '.join(map(str, cells))} |")
    print(f"\nTimes are the median / 95th / 99th percentile. One fsync takes {fsync:.2f} ms.")


if __name__ == "__main__":
    main(*sys.argv[1:])
