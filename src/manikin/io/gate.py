"""The one gate for output: it never leaves half a file, or replaces what it should not."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory

from manikin.core.errors import FilePath, InputError

SCRATCH = re.compile(r"\.[0-9a-f]{12}\.part(\.\w+)?|\.part-\w{8}")  # files and folders


_to_be_written: ContextVar[frozenset[str]] = ContextVar("to be written", default=frozenset())


def check_output(path: FilePath, suffixes: Iterable[str] = ()) -> Path:
    """Fail now, not after long work, if `path` cannot be written or has none of `suffixes`."""
    target, allowed = Path(path), list(suffixes)
    if allowed and target.suffix.lower() not in allowed:
        found = f"as '{target.suffix}'" if target.suffix else "without an extension"
        remedy = f"End the name in {', '.join(allowed)}"
        raise InputError(path, f"this result cannot be written {found}", remedy)
    with _writing(path):
        if target.is_dir():
            raise InputError(path, "this is a folder", "Name a file to write")
        if target.exists() and not target.is_file():
            raise InputError(path, "this is not an ordinary file", "Name a file to write")
        if not target.parent.is_dir():
            cause = f"the folder {target.parent} does not exist"
            raise InputError(path, cause, "Create it, or write somewhere else")
        _scratch_beside(target).unlink()
    return target


def require_distinct(outputs: Iterable[FilePath], inputs: Iterable[FilePath]) -> None:
    """Refuse to write over an input, or to write one file twice."""
    taken = {os.path.realpath(path) for path in inputs}
    for output in outputs:
        if os.path.realpath(output) in taken:
            raise _already_used(output)
        taken.add(os.path.realpath(output))


@contextmanager
def sparing_inputs(*outputs: FilePath | None) -> Iterator[None]:
    """Refuse an output that the block reads, as it may a scan's texture that nobody named."""
    named = [output for output in outputs if output is not None]
    require_distinct(named, [])
    token = _to_be_written.set(frozenset(os.path.realpath(output) for output in named))
    try:
        yield
    finally:
        _to_be_written.reset(token)


def _already_used(path: FilePath) -> InputError:
    return InputError(path, "this job already uses that file", "Write to another name")


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A scratch file beside `path`, with its extension, which becomes `path` if all goes well."""
    target = check_output(path)
    with _writing(path):
        scratch = _scratch_beside(target)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def check_folder(path: FilePath) -> Path:
    """Fail now, not after long work, if the folder `path` cannot be made or written in."""
    folder = Path(path)
    with _writing(path):
        existing = next(p for p in (folder, *folder.absolute().parents) if os.path.lexists(p))
        if not existing.is_dir():
            raise InputError(existing, "this is a file", "Name a folder to write in")
        _scratch_beside(existing / "probe").unlink()
    return folder


@contextmanager
def filling(path: FilePath) -> Iterator[Path]:
    """A scratch folder, whose files move into the folder `path` if all goes well."""
    folder = check_folder(path)
    new = [each for each in (folder, *folder.parents) if not each.exists()]
    with _writing(path):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with TemporaryDirectory(prefix=".part-", dir=folder) as scratch:
                yield Path(scratch)
                for file in Path(scratch).iterdir():
                    file.replace(folder / file.name)
        except BaseException:
            with suppress(OSError):  # it is not empty
                for each in new:
                    each.rmdir()
            raise


def write_bytes(path: FilePath, data: bytes) -> None:
    """Write a whole file or nothing."""
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: FilePath, text: str | Iterable[str]) -> None:
    """Write a whole file or nothing, in UTF-8. The text may come in pieces."""
    with (
        replacing(path) as scratch,
        scratch.open("w", encoding="utf-8", errors="replace", newline="\n") as file,
    ):
        file.writelines([text] if isinstance(text, str) else text)


def _scratch_beside(target: Path) -> Path:
    # Not tempfile, whose files only their owner may read.
    scratch = target.with_name(f".{secrets.token_hex(6)}.part{target.suffix}")
    os.close(os.open(scratch, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666))
    return scratch


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"the file cannot be written ({error.strerror or error})"
        raise InputError(path, cause, "Check the folder's permissions and free space") from None


def claim_input(path: FilePath) -> None:
    """Refuse to read a file that this job will write."""
    if os.path.realpath(path) in _to_be_written.get():
        raise _already_used(path)
