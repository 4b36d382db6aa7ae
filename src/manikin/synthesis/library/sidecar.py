"""Tags for captures, or for stretches of them, in a CSV file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from manikin.core.errors import InputError
from manikin.io.files import read_text
from manikin.io.names import quoted, squashed
from manikin.io.numbers import optional_number
from manikin.io.sheet import Sheet
from manikin.io.text import decode
from manikin.synthesis.library.tree import plain

SUFFIXES = (".csv", ".tsv")
_COLUMNS = {
    "file": ("file", "filename", "capture", "source", "path", "name", "take", "clip"),
    "start": ("start", "starts"),
    "end": ("end", "ends"),
}
_TAGS = ("behaviour", "behavior", "tag", "tags", "label", "labels", "emotion")
_TITLE_ROWS = 4  # the heading is sought this far down


@dataclass(frozen=True)
class Label:
    """One row."""

    file: str  # a name, with or without folders and extension; FILE#CLIP for one animation
    tags: tuple[str, ...]
    start: float = 0.0  # s
    end: float = np.inf

    @property
    def timed(self) -> bool:
        """Whether it is about a stretch, not a whole take."""
        return self.start > 0 or self.end < np.inf

    def is_for(self, path: Path) -> bool:
        """Whether it is about this file, or about one of its animations."""
        whole = self.file.casefold()
        own = [part.casefold() for part in path.absolute().parts]
        for name in whole, whole.rpartition("#")[0]:
            parts = [part for part in PureWindowsPath(name).parts if part != ".."]
            parts = parts[-1:] if PureWindowsPath(name).anchor else parts
            last = own[-1], path.stem.casefold()
            if parts and parts[-1] in last and parts[:-1] == own[-len(parts) : -1]:
                return True
        return False

    def covers(self, animation: str) -> bool:
        """Whether it is about this one of its file's several animations."""
        return "#" not in self.file or self.file.casefold().endswith("#" + animation.casefold())


def first_word(name: str) -> str:
    """What a file's name and every row about it have in common."""
    return re.split("[.#]", PureWindowsPath(name).name)[0].casefold()


def is_sidecar(path: Path) -> bool:
    """Whether one of a file's top rows names a column of tags."""
    try:
        with path.open("rb") as file:
            rows = decode(file.read(4096)).lstrip().split("\n")
    except OSError:
        return False
    return any(_is_heading(row) for row in rows[:_TITLE_ROWS])


def _is_heading(row: str) -> bool:
    names = [squashed(cell) for cell in re.split("[,;\t]", row)]
    return len(names) < 30 and any(name in _TAGS for name in names)


def read_sidecar(path: Path) -> list[Label]:
    """Its rows. Without a column of files, they are about the capture that it is named after."""
    sheet = Sheet(read_text(path))
    top = next((k for k, row in enumerate(sheet.rows[:_TITLE_ROWS]) if _is_heading(row)), None)
    if top is None:
        raise InputError(path, "the first row names no column of tags", "Start with: file,tags")
    sheet.separator = max(",;\t", key=sheet.rows[top].count)
    names, labels = [squashed(cell) for cell in sheet.cells(top)], []
    for row in range(top + 1, len(sheet)):
        try:
            labels.append(_label(names, sheet.cells(row), path.stem.removesuffix(".tags")))
        except InputError as error:
            raise InputError(path, error.cause, error.remedy, sheet.lines[row]) from None
    return labels


def _label(names: Sequence[str], cells: Sequence[str], owner: str) -> Label:
    row = dict(zip(names, [*cells, *[""] * len(names)], strict=False))
    file, start, end = (
        next((row[name] for name in options if name in row), None) for options in _COLUMNS.values()
    )
    if file == "":
        raise InputError(None, "this row names no file", "Fill in its name")
    # Tags that were parted by bare commas run on past the last column.
    texts = [cell for key in _TAGS for n, cell in zip(names, cells, strict=False) if n == key]
    tags = [
        plain(tag) for text in (*texts, *cells[len(names) :]) for tag in re.split("[,;|]", text)
    ]
    times = _seconds(start, 0.0), _seconds(end, np.inf)
    if times[0] >= times[1]:
        raise InputError(None, "this row does not end after it starts", "Give both in seconds")
    return Label(file or owner, tuple(tag for tag in tags if tag), *times)


def _seconds(cell: str | None, default: float) -> float:
    value = optional_number(cell.replace(",", ".")) if cell else default
    if value is None or not value >= 0:
        raise InputError(None, f"{quoted(cell or '')} is not a time", "Give seconds, from 0")
    return value
