"""The folder of pictures beside a Markdown file.

A picture's name ends in the start of its hash. So a new picture never takes an old one's place
while the old page still links to it, and a file that a user added or edited is known as theirs.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

from howsure._core.errors import InputError
from howsure._core.outputs import all_or_none, write_whole
from howsure._core.wording import printable

_NAME = re.compile(r"(?:figure|table)-\d+-([0-9a-f]{8,})\.(?:svg|jpg)")


class FigureFolder:
    def __init__(self, page: Path) -> None:
        self._path = page.with_name(f"{page.stem}-figures")
        self._pictures: dict[Path, bytes] = {}

    def check(self) -> None:
        if os.path.lexists(self._path) and not self._path.is_dir():
            raise InputError(
                f"The figures would go in {printable(str(self._path))}, which is not a folder. "
                "Move it, or choose another name."
            )

    def keep(self, name: str, content: bytes) -> str:
        """The address at which the picture will be, as seen from the page."""
        stem, ending = name.split(".")
        digest = sha256(content).hexdigest()
        paths = [self._path / f"{stem}-{digest[:length]}.{ending}" for length in range(8, 65)]
        path = next((p for p in paths if not os.path.lexists(p) or _is_ours(p)), None)
        if path is None:
            raise InputError(f"{printable(str(self._path))} has no free name for {name}.")
        self._pictures[path] = content
        return quote(os.fsencode(f"{self._path.name}/{path.name}"))

    @contextmanager
    def written(self) -> Iterator[None]:
        """Write the page inside this. Only once that is done do the earlier pictures go."""
        new = [path for path in self._pictures if not os.path.lexists(path)]
        with all_or_none() as batch:
            if new:
                batch.make_folder(self._path)
            for path in new:
                write_whole(path, self._pictures[path], with_checksum=False)
            yield
            batch.afterwards.append(self._remove_stale)

    def _remove_stale(self) -> None:
        """The folder goes with its last picture."""
        for path in filter(_is_ours, set(self._path.glob("*")) - set(self._pictures)):
            with suppress(OSError):
                path.unlink(missing_ok=True)
                self._path.rmdir()


def _is_ours(path: Path) -> bool:
    named = _NAME.fullmatch(path.name)
    with suppress(OSError):
        if named and path.is_file() and not path.is_symlink():
            return sha256(path.read_bytes()).hexdigest().startswith(named[1])
    return False
