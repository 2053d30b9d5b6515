"""How a command ends when it cannot finish: with one line, and no traceback."""

import errno
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, NoReturn, TextIO

import typer
from typer.core import TyperGroup

from howsure._core.errors import InputError, Unregistered
from howsure._core.wording import printable

BAD_INPUT, INTERRUPTED = 2, 130


class _Interrupted(BaseException):
    pass


class Commands(TyperGroup):
    """Typer would end without a word on Ctrl-C, and with the exit code of a bug at a prompt."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, typer.Abort):
            raise _Interrupted from None
        except EOFError as error:  # Typer would take it for a closed prompt, and hide its cause.
            raise RuntimeError("A file or a stream ended early.") from error


@contextmanager
def ending_plainly(*, owns_process: bool) -> Iterator[None]:
    signals: list[int] = []

    def interrupt(number: int, _: object) -> None:
        signals.append(number)
        raise KeyboardInterrupt

    if owns_process and threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, interrupt)
    with redirect_stdout(out := _Stream(sys.stdout)), redirect_stderr(_Stream(sys.stderr)):
        try:
            yield
        except SystemExit as stop:
            if out.fault and out.fault.errno != errno.EPIPE:
                _fail(f"Cannot write to standard output: {out.fault.strerror}.")
            if stop.code == INTERRUPTED:
                _stop(signals, owns_process)
            raise
        except BaseException as error:
            # Libraries turn an interrupt into errors of their own, as when an import is cut short.
            if signals or isinstance(error, _Interrupted | KeyboardInterrupt):
                _stop(signals, owns_process)
            if message := _explained(error):
                _fail(message, error.exit_code if isinstance(error, Unregistered) else BAD_INPUT)
            raise


def _explained(error: BaseException) -> str | None:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer rows or columns, or a larger machine."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    return None


def _fail(message: str, code: int = BAD_INPUT) -> NoReturn:
    typer.echo("Error: " + "\n".join(map(printable, message.split("\n"))), err=True)
    sys.exit(code)


def _stop(signals: list[int], owns_process: bool) -> NoReturn:
    code = 128 + signals[0] if signals else INTERRUPTED
    if signals:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
    typer.echo("Interrupted. No file is left half written.", err=True)
    if owns_process:
        sys.stdout.flush()
        os._exit(code)  # An orderly exit would wait for every thread to finish its work.
    sys.exit(code)


class _Stream:
    """A reader that has gone, as `head` does, stops no work and changes no exit code."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
        self.fault: OSError | None = None
        if hasattr(self._stream, "reconfigure"):  # A name that it cannot show is no failure.
            self._stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._discarding():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._discarding():
            self._stream.flush()

    @contextmanager
    def _discarding(self) -> Iterator[None]:
        try:
            yield
        except OSError as fault:
            self.fault = fault
            # Or Python would fail on what is left in the buffer when it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
