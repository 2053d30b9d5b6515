"""What git has kept of a decision log."""

import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from howsure._core.wording import printable, shortened
from howsure._engine.record.writeup import Commit

_SECONDS = 60
_ADDED = re.compile(r'\+.*"hash": ?"([0-9a-f]{64})"')
# Each commit's added lines, on every side of a merge, untouched by the user's own settings.
_LOG = (
    *("--literal-pathspecs", "log", "--full-history", "--topo-order", "--reverse", "-m", "--root"),
    *("--patch", "--unified=0", "--text", "--no-color", "--no-ext-diff", "--no-textconv"),
    *("--no-show-signature", "--no-follow", "--format=commit %H %cI"),
)


@dataclass(frozen=True)
class Committed:
    """The first commit of each entry, by its hash. With a `fault`, some history is unseen."""

    entries: dict[str, Commit] = field(default_factory=dict)
    fault: str | None = None

    def citation(self, entry: str) -> Commit | None:
        return None if self.fault else self.entries.get(entry)


def committed(log: Path) -> Committed:
    log = log.resolve()
    if not any((folder / ".git").exists() for folder in log.parents):
        return Committed()
    if (git := shutil.which("git")) is None:
        return Committed(fault="git is not installed")

    def ask(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [git, *arguments],
            cwd=log.parent,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )

    try:
        answer = ask(*_LOG, "--", log.name)
        if answer.returncode and ask("rev-parse", "--verify", "--quiet", "HEAD").returncode == 1:
            return Committed()  # Nothing has been committed yet.
        is_shallow = ask("rev-parse", "--is-shallow-repository").stdout.strip() == "true"
    except (OSError, subprocess.TimeoutExpired) as error:
        return Committed(fault=f"git gave no answer ({type(error).__name__})")
    if answer.returncode:
        return Committed(fault=shortened(printable(answer.stderr.partition("\n")[0]), 200))
    entries: dict[str, Commit] = {}
    for block in re.split(r"(?m)^commit ", answer.stdout)[1:]:
        heading, *lines = block.split("\n")
        commit = Commit(hash=heading.split()[0], time=heading.split()[1])
        for added in filter(None, map(_ADDED.match, lines)):
            entries.setdefault(added[1], commit)
    shallow = "this clone is shallow, so entries may have been cut (git fetch --unshallow)"
    return Committed(entries, shallow if is_shallow else None)
