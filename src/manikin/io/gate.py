"""The one gate for output: it never leaves half a file, or replaces what it should not.

A file is replaced only if the job does not read it, and either the user named it or it is still as
manikin wrote it. `jobs` knows the first two, and `ledger` the last.
"""

import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from manikin.core.errors import FilePath, InputError
from manikin.core.interrupts import on_failure
from manikin.io import jobs, ledger

SCRATCH = re.compile(r"\.[0-9a-f]{12}\.part(\.\w+)?|\.part-\w{8}")  # files and folders


def check_output(path: FilePath, suffixes: Iterable[str] = ()) -> Path:
    """Fail now, not after long work, if `path` may not be written or has none of `suffixes`."""
    target, allowed = Path(path), list(suffixes)
    if allowed and target.suffix.lower() not in allowed:
        found = f"as '{target.suffix}'" if target.suffix else "without an extension"
        remedy = f"End the name in {', '.join(allowed)}"
        raise InputError(path, f"this result cannot be written {found}", remedy)
    _check_place(target, _is_named(target))
    return target


def check_folder(path: FilePath, names: Iterable[str] = ()) -> Path:
    """Fail now, not after long work, if the folder `path` cannot be made or get these files."""
    folder = Path(path)
    with _writing(path):
        existing = next(p for p in (folder, *folder.absolute().parents) if os.path.lexists(p))
        if not existing.is_dir():
            raise InputError(existing, "this is a file", "Name a folder to write in")
        _probe(existing / "probe")
    for name in names:
        if os.path.lexists(folder / name):
            _check_place(folder / name, jobs.is_named(folder / name))
    return folder


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """A scratch file, with the extension of `path`, which becomes `path` if all goes well."""
    target = check_output(path)
    with _writing(path), _scratch_for(_through_link(target), target.suffix) as scratch:
        yield scratch
        if not _is_named(target):
            enter_as_own(target.parent, {target.name: scratch})
        _put(scratch, _through_link(target))


@contextmanager
def filling(path: FilePath) -> Iterator[Path]:
    """A scratch folder, whose files move into the folder `path` if all goes well."""
    folder = check_folder(path)
    new = [each for each in (folder, *folder.parents) if not each.exists()]
    scratch = folder / f".part-{secrets.token_hex(4)}"

    def discard() -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):  # it is not empty
            for each in new:
                each.rmdir()

    with _writing(path), on_failure(discard):
        scratch.mkdir(parents=True)
        yield scratch
        made = {file.name: file for file in sorted(scratch.iterdir())}
        check_folder(folder, made)
        enter_as_own(folder, made)
        for name, file in made.items():
            if (folder / name).is_symlink():  # which may lead to another disk
                with _scratch_for(real := _through_link(folder / name)) as copy:
                    _put(shutil.copyfile(file, copy), real)
            else:
                _put(file, folder / name)
        shutil.rmtree(scratch)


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


def enter_as_own(folder: Path, contents: Mapping[str, Path]) -> None:
    """Note in the folder's ledger that each name is manikin's while it has its file's content."""
    book = folder / ledger.LEDGER
    with _writing(book):
        if not (lines := ledger.new_lines(folder, contents)):
            return
        if book.is_symlink() or (book.exists() and not os.access(book, os.W_OK)):
            with _scratch_for(book) as scratch:  # a colleague's, in a folder that both may write
                scratch.write_bytes(ledger.listed(folder) + lines)
                scratch.replace(book)
        else:
            with book.open("ab", buffering=0) as file:
                file.write(lines)


def sweep(folder: Path) -> None:
    """Delete the scratch files that killed processes left in a folder and in its folders."""
    for path in [*folder.glob(".*"), *folder.glob("*/.*")]:
        if SCRATCH.fullmatch(path.name):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _is_named(target: Path) -> bool:
    """Outside a job, whoever asks for one file has named it."""
    is_scratch = any(SCRATCH.fullmatch(name) for name in (target.name, target.parent.name))
    return is_scratch or jobs.is_named(target) or not jobs.is_running()


def _check_place(target: Path, named: bool) -> None:
    with _writing(target):
        real = _through_link(target)
        if real.is_dir():
            raise InputError(target, "this is a folder", "Name a file to write")
        if os.path.lexists(real) and not real.is_file():
            raise InputError(target, "this is not an ordinary file", "Name a file to write")
        if not real.parent.is_dir():
            cause = f"the folder {real.parent} does not exist"
            raise InputError(target, cause, "Create it, or write somewhere else")
        jobs.claim_output(target)
        if not named:
            jobs.require_own(target)
        _probe(real)


def _through_link(target: Path) -> Path:
    return Path(os.path.realpath(target)) if target.is_symlink() else target


def _probe(target: Path) -> None:
    with _scratch_for(target) as scratch:
        scratch.unlink()


@contextmanager
def _scratch_for(target: Path, suffix: str = "") -> Iterator[Path]:
    """An empty file beside `target`, which no one may read who may not read that."""
    scratch = target.with_name(f".{secrets.token_hex(6)}.part{suffix}")
    mode = stat.S_IMODE(target.stat().st_mode) | 0o600 if target.exists() else 0o666
    with on_failure(lambda: scratch.unlink(missing_ok=True)):
        os.close(os.open(scratch, os.O_CREAT | os.O_EXCL | os.O_WRONLY, mode))
        yield scratch


def _put(file: Path, target: Path) -> None:
    """Move a finished file into place, with the owner, group and mode of the one it replaces."""
    if target.exists():
        old = target.stat()
        if hasattr(os, "chown"):
            for owner in (-1, old.st_uid):  # only root may give a file away
                with suppress(OSError):
                    os.chown(file, owner, old.st_gid)
        with suppress(OSError):  # some file systems have no modes
            file.chmod(stat.S_IMODE(old.st_mode))
    file.replace(target)
    jobs.note_written(target)


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"the file cannot be written ({error.strerror or error})"
        raise InputError(path, cause, "Check the folder's permissions and free space") from None
