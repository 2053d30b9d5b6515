"""Set up .venv with the pinned packages, then run one job in it.

    python3 dev.py demo [OPTIONS]   run `howsure demo`
    python3 dev.py test [OPTIONS]   run the tests; the options go to pytest
    python3 dev.py lint             check style, formatting, types and import layers
    python3 dev.py docs             build the manual as a site in build/site; a warning fails it
    python3 dev.py install          install what all of these need, so that they can run at once

The pins are in constraints.txt, whose first lines say how to refresh them.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PROJECT = ROOT / "pyproject.toml"
PINS = ROOT / "constraints.txt"
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
OLDEST_PYTHON = (3, 11)


def run(program, *arguments, cwd=ROOT, **options):
    """Run one of the environment's programs, and return its exit code."""
    path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", os.defpath)])
    command = [str(PROGRAMS / program), *arguments]
    return subprocess.call(command, cwd=cwd, env={**os.environ, "PATH": path}, **options)


def set_up(*groups):
    """Install howsure and these dependency groups, unless they were installed from these files."""
    import tomllib  # Late, so that an old Python gets as far as being told that it is too old.

    fingerprint = hashlib.sha256(PROJECT.read_bytes() + PINS.read_bytes()).hexdigest()
    stamps = [VENV / f"installed-{name}" for name in ("howsure", *groups)]
    if all(stamp.exists() and stamp.read_text() == fingerprint for stamp in stamps):
        return

    print(f"Installing the pinned packages in {VENV} ...", file=sys.stderr, flush=True)
    if not (VENV / "pyvenv.cfg").exists():
        venv.create(VENV, symlinks=os.name != "nt")
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    has_pip = run("python", "-m", "pip", "--version", **silent) == 0
    if not has_pip and run("python", "-m", "ensurepip", stdout=subprocess.DEVNULL):
        sys.exit("Could not add pip to .venv. On Debian or Ubuntu, install python3-venv first.")

    declared = tomllib.loads(PROJECT.read_text(encoding="utf-8"))["dependency-groups"]
    packages = [package for group in groups for package in declared[group]]
    command = ["install", "--quiet", "--disable-pip-version-check", "--constraint", PINS.name]
    if run("python", "-m", "pip", *command, "--editable", ".", *packages):
        sys.exit("The packages could not be installed; pip's message above says why.")
    for stamp in stamps:
        stamp.write_text(fingerprint)


def demo(arguments):
    set_up()
    return run("howsure", "demo", *arguments, cwd=Path.cwd())


def test(arguments):
    set_up("test")
    # Every core has a process of its own, so more threads in each would only wait on one another.
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    return run("python", "-m", "pytest", "-n", "auto", "--dist", "worksteal", *arguments)


def lint(arguments):
    if arguments:
        sys.exit("lint takes no options.")
    set_up("lint")
    checks = [
        "ruff check .",
        "ruff format --check .",
        "mypy --strict src",
        "lint-imports --no-logo",
    ]
    failed = [check for check in checks if run(*check.split())]
    return f"Failed: {', '.join(failed)}" if failed else 0


def docs(arguments):
    set_up("docs")
    return run("sphinx-build", "-q", "-W", "-E", "docs", "build/site", *arguments)


def install(arguments):
    if arguments:
        sys.exit("install takes no options.")
    set_up("test", "lint", "docs")
    return 0


def main(job=None, *arguments):
    if sys.version_info < OLDEST_PYTHON:
        needed, found = ("{}.{}".format(*each) for each in (OLDEST_PYTHON, sys.version_info))
        return f"howsure needs Python {needed} or newer, and this is {found}. Run a newer one."
    jobs = {"demo": demo, "test": test, "lint": lint, "docs": docs, "install": install}
    if job not in jobs:
        print(__doc__)
        return 0 if job in ("-h", "--help") else 2
    try:
        return jobs[job](arguments)
    except FileNotFoundError as error:
        return f"{error}\nIf .venv was moved or its Python was removed, delete it and try again."
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
