"""The error that a user's data causes."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

FilePath = str | PathLike[str]


class InputError(ValueError):
    """A problem in a file or an option that its owner can fix."""

    def __init__(
        self, path: FilePath | None, cause: str, remedy: str, line: int | None = None
    ) -> None:
        super().__init__(path, cause, remedy, line)  # survives a trip between processes
        self.path, self.cause, self.remedy, self.line = path, cause, remedy, line

    def __str__(self) -> str:
        place = "".join(f"{part}:" for part in (self.path, self.line) if part is not None)
        return printable(f"{place} {self.cause}. {self.remedy}.".strip())


class MissingRateError(InputError):
    """A file states no frame rate. A caller who knows what moves in it may infer one."""


def printable(text: str) -> str:
    """Names quoted from a file may hold line breaks or terminal escapes."""
    return "".join(c if c.isprintable() else " " for c in text)


@contextmanager
def blame(path: FilePath) -> Iterator[None]:
    """Name `path` in the errors of code that sees only values."""
    try:
        yield
    except InputError as error:
        if error.path is not None:
            raise
        raise type(error)(path, error.cause, error.remedy, error.line) from error


def require_seed(seed: int) -> None:
    if seed < 0:
        raise InputError(None, f"--seed is {seed}", "Give a whole number from 0")
