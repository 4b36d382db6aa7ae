"""The one reader of tables: which rows are data, and what their cells hold.

A format says where its header is and which columns it wants. Rows of units, notes, totals and
repeated headers are told from data here, and every row that is left out is named in a note.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from manikin.core.arrays import Floats, Ints
from manikin.core.errors import InputError
from manikin.io import limits
from manikin.io.decimals import Notation
from manikin.io.headings import Heading, unit_key
from manikin.io.names import quoted
from manikin.io.numbers import AGAIN, LARGEST, cut_short
from manikin.io.sheet import PADDING, Sheet, spread

_LARGEST_CELL = 1e19  # nanoseconds since 1970
_BLOCK = 512  # rows that are tried in one go
_GAP = re.compile(r"|[-–—]+|\.|\?|[-+]?nan.*|#?n/?a|null|none|-?1[.,]#\w+", re.IGNORECASE)
_SUMS = "(?:grand |sub)?totals?|sum|summe|gesamt|somme|averages?"
_STATISTICS = r"avg|means?|median|(?:min|max)(?:imum)?|sd|st\w*\.? ?dev\w*|std|mittelwert|moyenne"
_TOTAL = re.compile(rf'[\s,;|"]*(?:{_SUMS})[:" ]*(?:[\t,;|]| [-\d])', re.IGNORECASE)
_SUMMARY = re.compile(rf'[\s,;|"]*(?:{_STATISTICS})[:" ]*(?:[\t,;|]| [-\d])', re.IGNORECASE)
_WITH_UNIT = re.compile(r"([-+]?[\d.,]+) ?([^\d\s.,:/-]{1,8})")
_MEND = "Mend the row, or export the file again"


@dataclass(frozen=True, eq=False)
class NumberRows:
    """N rows of data, in C chosen columns."""

    rows: Ints  # (N,) of the sheet
    lines: Ints  # (N,) of the file
    columns: list[int]  # (C,)
    values: Floats  # (N, C) NaN in gaps

    def of(self, columns: Sequence[int]) -> Floats:
        """(N, len(columns)), by the columns' places in the file."""
        places = {column: place for place, column in enumerate(self.columns)}
        return self.values[:, [places[column] for column in columns]]


class TextTable:
    """The rows of a sheet from `start` to `stop`, under the headings of row `top`, if any."""

    def __init__(
        self,
        sheet: Sheet,
        top: int | None,
        *,
        labels: Sequence[str] | None = None,
        start: int | None = None,
        stop: int | None = None,
    ) -> None:
        self.sheet, self._top = sheet, top
        labels = ([] if top is None else sheet.cells(top)) if labels is None else labels
        self.headings = [Heading.parse(label.removeprefix("'")) for label in labels]
        start = (0 if top is None else top + 1) if start is None else start
        self._start = start + (top is not None and self._take_units(start))
        self._stop = len(sheet) if stop is None else stop
        self._left_out: dict[str, list[int]] = {}
        self._remarks: list[str] = []

    @property
    def notes(self) -> list[str]:
        """What was left out. They quote no row, which might name a person."""
        rows = [f"Left out {line_list(n)}: {kind}." for kind, n in self._left_out.items()]
        return rows + self._remarks

    def find(self, *keys: str) -> int | None:
        """The column of the first of these squashed names that is there."""
        own = [heading.key for heading in self.headings]
        return next((own.index(key) for key in keys if key in own), None)

    def widest(self) -> int:
        """The most cells in a row of numbers, for tables that head only some of their columns."""
        sheet, mark = self.sheet, self.sheet.separator
        rows = (sheet.rows[row].rstrip(PADDING) for row in self._body if sheet.is_numeric(row))
        if mark is None or '"' in "".join(sheet.rows[row] for row in spread(self._body, 50)):
            return max((len(sheet.cells(r)) for r in self._body if sheet.is_numeric(r)), default=0)
        return max((row.count(mark) + 1 for row in rows), default=0)

    def records(
        self, *, numeric: Sequence[int] = (), runs_on: bool = False
    ) -> list[tuple[int, list[str]]]:
        """Each row's line and its cells as text, one for every heading.

        A row with no digit in the `numeric` columns is a note. With `runs_on`, a row may have
        cells past the last heading.
        """
        found = []
        for row in self._without(self._body, _SUMMARY, "totals") if numeric else self._body:
            cells = self.sheet.cells(row)
            padded = cells + [""] * (len(self.headings) - len(cells))
            digits = any(re.match(r"[-+(.,]*\d", padded[column]) for column in numeric)
            if self.sheet.is_comment(row):
                self._leave_out(row, "a comment")
            elif numeric and not digits:
                self._note(row, cells)
            else:
                self._require_no_more(row, [] if runs_on else cells, len(self.headings))
                found.append((self.sheet.lines[row], padded))
        return found

    def number(self, cell: str, column: int, line: int) -> float | None:
        """A cell's value in the table's notation: NaN for a gap, and None for text."""
        value = self._notation.value(cell, column, line)
        if value is None and column < len(self.headings) and (found := _WITH_UNIT.fullmatch(cell)):
            unit = unit_key(found[2])
            if unit and unit == self.headings[column].unit:
                return self._notation.value(found[1], column, line)
        return np.nan if value is None and _GAP.fullmatch(cell) else value

    def required(self, cells: Sequence[str], column: int, line: int) -> float:
        """The number that one of a record's cells must hold."""
        value = self.number(cells[column], column, line)
        if value is None or not abs(value) < LARGEST:
            name = self.headings[column].name
            raise InputError(None, f"{name} is {quoted(cells[column])}, not a number", _MEND, line)
        return value

    def numbers(
        self, needed: Sequence[int], optional: Sequence[int] = (), width: int | None = None
    ) -> NumberRows:
        """The rows of data in these columns. An `optional` column of text is left out.

        `width` is the most cells that a row may have, if not one for each heading.
        """
        columns, width = [*needed, *optional], len(self.headings) if width is None else width
        limits.require_at_most(len(columns), 8 * limits.NAMES, "columns")
        rows = self._without(self._body, _SUMMARY, "totals")
        limits.require_room(len(rows), min(len(columns) // 3, limits.NAMES), self.sheet.size)
        values, widths = np.empty((len(rows), len(columns))), np.zeros(len(rows), int)
        texts: dict[int, tuple[int, str]] = {}
        for first in range(0, len(rows), _BLOCK):
            block = rows[first : first + _BLOCK]
            if (clean := self._clean_block(block, max(columns, default=0), width)) is not None:
                values[first : first + _BLOCK] = clean[:, columns]
                widths[first : first + _BLOCK] = clean.shape[1]
                continue
            for at, row in enumerate(block, first):
                cells = self.sheet.split(row)
                parsed = self._clean_row(row, cells, columns, width)
                parsed = parsed or self._odd_row(row, columns, len(needed), width, texts)
                if parsed:
                    values[at], widths[at] = parsed, len(cells)
        if not widths.any():
            raise InputError(None, "the table has no rows of numbers", AGAIN)
        kept = np.array(rows)[widths > 0]
        values = values if widths.all() else values[widths > 0]
        self._require_whole(kept, widths[widths > 0], max(needed, default=0) + 1)
        values[np.abs(values) > _LARGEST_CELL] = np.nan
        found = NumberRows(kept, np.array(self.sheet.lines)[kept], columns, values)
        return self._without_text(found, texts)

    def _take_units(self, row: int) -> bool:
        """Give the headings the units in this row, if it is a row of units."""
        cells = self.sheet.cells(row)
        if self.sheet.separator is None:  # blanks left no trace, and come first
            cells = [""] * (len(self.headings) - len(cells)) + cells
        units = [unit_key(cell) for cell in cells]
        others = [c for c, u in zip(cells, units, strict=True) if not (u or _GAP.fullmatch(c))]
        if not any(units) or 2 * len(others) > sum(map(bool, units)):
            return False
        if any(re.match(r"[-+.]?\d", cell) for cell in others) or (others and len(cells) < 4):
            return False
        for column, (heading, unit) in enumerate(zip(self.headings, units, strict=False)):
            if unit and heading.unit != unit:
                label = f"{heading.label} ({cells[column].strip('()[]')})"
                self.headings[column] = Heading(label, heading.name, unit)
        return True

    @cached_property
    def _body(self) -> list[int]:
        """The rows under the header, without its repeats and without totals."""
        limits.require_at_most(self._stop - self._start, limits.FRAMES + 1000, "rows")
        rows, texts, top = list(range(self._start, self._stop)), self.sheet.rows, self._top
        if top is not None:
            header = [text.strip(PADDING) for text in texts[max(top - 200, 0) : self._start]]
            above, repeats = min(top, 200), set()
            for row in (row for row in rows if texts[row].strip(PADDING) == header[above]):
                near = range(max(row - above, self._start), row + len(header) - above)
                same = [
                    r
                    for r in near
                    if r < self._stop and texts[r].strip(PADDING) == header[above + r - row]
                ]
                repeats.update(range(same[0], same[-1] + 1))
            for row in sorted(repeats):
                self._leave_out(row, "the header again")
            rows = [row for row in rows if row not in repeats]
        return self._without(rows, _TOTAL, "totals")

    def _without(self, rows: list[int], label: re.Pattern[str], kind: str) -> list[int]:
        labelled = {row for row in rows if label.match(self.sheet.rows[row])}
        if len(labelled) == len(rows):  # a column of names, all of them Max
            return rows
        for row in sorted(labelled):
            self._leave_out(row, kind)
        return [row for row in rows if row not in labelled]

    def _leave_out(self, row: int, kind: str) -> None:
        self._left_out.setdefault(kind, []).append(self.sheet.lines[row])

    @cached_property
    def _notation(self) -> Notation:
        rows = (row for row in spread(self._body, 60) if not self.sheet.is_comment(row))
        return Notation.of(map(self.sheet.cells, rows), self.sheet.separator)

    @cached_property
    def _has_commas(self) -> bool:
        """Whether the comma is the decimal sign, so that a point is not to be trusted."""
        rows = (self.sheet.rows[row] for row in spread(self._body, 60))
        mark = '"' if self.sheet.separator == "," else ","
        return any(mark in text for text in rows) and self._notation.mark == ","

    def _clean_block(self, rows: list[int], last: int, width: int) -> Floats | None:
        """Rows that are all numbers, and all as wide."""
        texts, mark = [self.sheet.rows[row].rstrip(PADDING) for row in rows], self.sheet.separator
        if self._has_commas:
            if mark == "," or any("." in text for text in texts):
                return None
            texts = [text.replace(",", ".") for text in texts]
        with suppress(ValueError, TypeError):
            block = np.loadtxt(texts, delimiter=mark, comments=None, ndmin=2)
            if len(block) == len(rows) and last < block.shape[1] <= width:
                return block
        return None

    def _clean_row(
        self, row: int, cells: list[str], columns: list[int], width: int
    ) -> list[float] | None:
        """A row with only plain numbers and blanks in these columns."""
        if "".join(cells[width:]).strip() or self.sheet.is_comment(row):
            return None
        padded = cells + [""] * (width - len(cells))
        chosen = [padded[column] for column in columns]
        if self._has_commas:
            if "." in "".join(chosen):
                return None
            chosen = [cell.replace(",", ".") for cell in chosen]
        with suppress(ValueError):
            return [float(c) if c and c != " " else np.nan for c in chosen] if any(chosen) else None
        return None

    def _odd_row(
        self,
        row: int,
        columns: list[int],
        needed: int,
        width: int,
        texts: dict[int, tuple[int, str]],
    ) -> list[float] | None:
        """Any other row: None for a note. `texts` gets the optional columns' first text."""
        sheet, line = self.sheet, self.sheet.lines[row]
        if sheet.is_comment(row):
            return self._leave_out(row, "a comment")
        cells = sheet.cells(row)
        chosen = [cells[column] if column < len(cells) else "" for column in columns]
        values = [self.number(*pair, line) for pair in zip(chosen, columns, strict=True)]
        words = [place for place, value in enumerate(values) if value is None]
        count = sum(value is not None and value == value for value in values)
        titled = bool(cells) and not sheet.is_numeric(row) and not cells[0].startswith("#")
        wrong = bool(words) and words[0] < (needed or len(columns))
        prose = sheet.separator in (None, " ") and len(words) > count
        few = count < (len(columns) / 2 if titled and columns[0] == 0 else 1)
        if (wrong and (few or prose)) or (not count and (words or (titled and not any(chosen)))):
            return self._note(row, cells)
        self._require_no_more(row, cells, width)
        if words and words[0] < needed:
            raise self._no_number(row, columns[words[0]], chosen[words[0]])
        for place in words:
            texts.setdefault(columns[place], (row, chosen[place]))
        return [np.nan if value is None else value for value in values]

    def _note(self, row: int, cells: list[str]) -> None:
        """Leave out a row of text, unless it changes the columns or is a frame of errors."""
        filled = [place for place, cell in enumerate(cells) if cell]
        if any(re.fullmatch(r"#[A-Z/0]+[!?]", cell) for cell in cells):
            raise self._no_number(row, filled[0], cells[filled[0]])
        for above in range(max(self._start - 6, 0), self._start) if len(filled) > 2 else ():
            header = self.sheet.cells(above)
            if cells == header:
                return self._leave_out(row, "the header again")
            shared = {cell.lower() for cell in cells if cell} & {cell.lower() for cell in header}
            alike = filled == [place for place, cell in enumerate(header) if cell]
            between = self._start < row < self._stop - 1 and above >= (self._top or 0) - 1
            if between and (2 * len(shared) > len(filled) or (alike and len(filled) > 5)):
                cause = "another table starts here, under a different header"
                raise InputError(None, cause, "Keep one table in a file", self.sheet.lines[row])
        return self._leave_out(row, "a note")

    def _no_number(self, row: int, column: int, cell: str) -> InputError:
        line = self.sheet.lines[row]
        if row == len(self.sheet) - 1 and self.sheet.unfinished:
            return cut_short(line)
        cause = f"{quoted(cell)} in column {column + 1} is not a number"
        if not column:
            cause = f"this row does not begin with a number, but with {quoted(cell)}"
        return InputError(None, cause, _MEND, line)

    def _require_no_more(self, row: int, cells: list[str], width: int) -> None:
        """A remark may follow the last column, but no number."""
        if any(re.fullmatch(r"[-+]?[.,]?\d[-+.,\deE]*", cell) for cell in cells[width:]):
            cause = f"this row has {len(cells)} cells for {width} columns"
            remedy = "Head every column"
            if self.sheet.separator == ",":
                remedy += ", and write numbers with a decimal point and no comma"
            raise InputError(None, cause, remedy, self.sheet.lines[row])

    def _require_whole(self, rows: Ints, widths: Ints, least: int) -> None:
        sheet, usual = self.sheet, widths[:-1].min() if len(rows) > 1 else least
        if rows[-1] == len(sheet) - 1 and sheet.unfinished:
            # Some programs end a row at its last value, so a short row alone proves nothing.
            enough = min(usual, max(least, len(self.headings)))
            ragged = len(set(widths[:-1].tolist())) > 1
            if widths[-1] < enough and not (ragged and (enough - widths[-1]) % 3 == 0):
                raise cut_short(sheet.lines[-1])
        if sheet.separator is None and widths.min() < max(np.median(widths), least):
            cause = "this row is short, and with spaces between values its gaps cannot be placed"
            line = sheet.lines[rows[int(widths.argmin())]]
            raise InputError(None, cause, "Save the file with tabs between the values", line)
        short = widths < min(np.quantile(widths, 0.1), least)
        if (short := short & ((least - widths) % 3 > 0)).any():
            lines = line_list([sheet.lines[row] for row in rows[short]])
            self._remarks.append(f"Cells are missing on {lines}: took them for gaps at the end.")

    def _without_text(self, found: NumberRows, texts: dict[int, tuple[int, str]]) -> NumberRows:
        """Text among a column's numbers is an error; a column of nothing else is a remark."""
        for column, (row, cell) in texts.items():
            with_unit = _WITH_UNIT.fullmatch(cell)
            if np.isfinite(found.of([column])).any() or (with_unit and unit_key(with_unit[2])):
                raise self._no_number(row, column, cell)
        if not texts:
            return found
        self.note_unused(texts)
        columns = [column for column in found.columns if column not in texts]
        return replace(found, columns=columns, values=found.of(columns))

    def note_unused(self, columns: Collection[int]) -> None:
        """Say that these columns are left out."""
        if columns:
            self._remarks.append(f"Left out {line_list((c + 1 for c in columns), 'column')}.")


def line_list(numbers: Iterable[int], noun: str = "line") -> str:
    """Such as "line 4" or "lines 4 to 6, 9"."""
    ordered = np.unique(list(numbers))
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1)[:6] + 1)
    parts = [f"{run[0]}" + f" to {run[-1]}" * (len(run) > 1) for run in runs[:5]]
    more = f" and {sum(map(len, runs[5:])):,} more" * (len(runs) > 5)
    return f"{noun}{'s' * (len(ordered) > 1)} {', '.join(parts)}{more}"
