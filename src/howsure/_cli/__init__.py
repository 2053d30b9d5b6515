"""The command line: a small file per command, and no statistics."""

import sys
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        from howsure._cli.app import app
        from howsure._cli.endings import ending_plainly
        from howsure._core.wording import speaking_to
    except KeyboardInterrupt:  # Nothing has begun, so there is nothing to say.
        sys.exit(130)
    words = list(sys.argv[1:] if arguments is None else arguments)
    with ending_plainly(owns_process=arguments is None), speaking_to("command line"):
        app(words, prog_name="howsure", obj=words)
