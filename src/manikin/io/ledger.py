"""Which files of a folder manikin wrote under names of its own choosing.

A hidden file in the folder has a line of JSON for each, with the digest of its content. Lines are
only ever added, and before their file appears, so runs at once and runs cut short lose none.
"""

import glob
import hashlib
import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

LEDGER = ".manikin-files"
VERSION = 1
HEAD_BYTES = 1 << 20  # a GLB names its maker after its accessors


def new_lines(folder: Path, contents: Mapping[str, Path]) -> bytes:
    """What the folder's ledger lacks to list these names, each with the content of its file."""
    known = listed(folder)
    lines = (_line(name, file) for name, file in contents.items())
    return b"".join(line for line in lines if line not in known)


def is_listed(path: Path) -> bool:
    """Whether manikin ever wrote a file of this name there, and noted it."""
    return _start(path.name) in listed(path.parent)


def is_own(path: Path) -> bool:
    """Whether the file is still as manikin wrote it."""
    with suppress(OSError):
        if _start(path.name) in (known := listed(path.parent)):
            return _line(path.name, path) in known
        return any(_is_vouched_for(path, *each) for each in _rules_met(path))
    return False


def listed(folder: Path) -> bytes:
    """The folder's ledger."""
    ledger = folder / LEDGER
    return ledger.read_bytes() if ledger.is_file() else b""


def _start(name: str) -> bytes:
    return f'{{"version": {VERSION}, "file": {json.dumps(name)}, '.encode()


def _line(name: str, content: Path) -> bytes:
    with content.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return _start(name) + f'"sha256": "{digest}"}}\n'.encode()


@cache
def _unlisted() -> dict[str, Any]:
    return tomllib.loads((files("manikin.io") / "unlisted.toml").read_text("utf-8"))


def _rules_met(path: Path) -> Iterator[tuple[dict[str, Any], re.Match[str]]]:
    """The rules of unlisted.toml that the file's name and first bytes meet."""
    for rule in (rule for group in _unlisted()["groups"].values() for rule in group):
        if (name := re.fullmatch(rule["name"], path.name)) and path.is_file():
            with path.open("rb") as file:
                head = file.read(HEAD_BYTES)
            if re.search(_unlisted()["marks"][rule["mark"]].encode(), head, re.DOTALL):
                yield rule, name


def _is_vouched_for(path: Path, rule: Mapping[str, Any], name: re.Match[str]) -> bool:
    if "beside" not in rule:
        return True
    pattern = rule["beside"].format(*(glob.escape(part or "") for part in name.groups()))
    return any(
        rule["lag"][0] <= path.stat().st_mtime - other.stat().st_mtime <= rule["lag"][1]
        and any(_rules_met(other))
        for other in (path.parent.glob(pattern) if pattern else ())
        if other != path
    )
