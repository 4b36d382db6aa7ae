"""OpenSim's tables: MOT and STO."""

from itertools import chain
from pathlib import Path

import numpy as np

from manikin.core.errors import InputError
from manikin.core.recording import Recording, Table
from manikin.io import numbers
from manikin.io.files import Source
from manikin.io.gate import write_text
from manikin.io.names import squashed
from manikin.io.sheet import Sheet


def read(source: Source) -> Recording:
    """The columns as they are stored."""
    sheet = Sheet(source.text)
    end = sheet.find("endheader")
    if end is None:
        raise InputError(
            None, "there is no 'endheader' row", "Check that this is a whole MOT or STO"
        )
    pairs = (row.partition("=") for row in sheet.rows[:end])
    header = {squashed(key): squashed(value) for key, _, value in pairs}
    table = read_table(sheet, end + 1)
    unsaid = "yes" if "version" not in header and source.path.suffix.lower() == ".mot" else "no"
    in_degrees = header.get("indegrees", unsaid) in ("yes", "y", "true")
    stated = numbers.optional_number(header.get("nrows", ""))
    notes = numbers.count_notes(stated, len(table.times), source.text)
    return Recording(
        Table(table.names, table.times, table.values, in_degrees), "mot", notes=tuple(notes)
    )


def read_table(sheet: Sheet, top: int) -> Table:
    """The table whose labels, the time's first, are in row `top`."""
    names = sheet.cells(top)
    names = names[0].split() if len(names) == 1 else names
    rows = sheet.last_block(top + 1)
    values = sheet.numbers(rows, len(names))
    if np.isfinite(values[:, len(names) :]).any() or len(names) < 2:
        cause = f"the {len(names)} labels do not match the columns"
        raise InputError(None, cause, numbers.AGAIN, sheet.lines[top])
    times = values[:, 0]
    wrong = np.flatnonzero(~(np.diff(times, prepend=-np.inf) >= 0))
    if len(wrong):
        cause = "the time in the first column is missing or runs backwards"
        raise InputError(None, cause, numbers.AGAIN, sheet.lines[rows[wrong[0]]])
    return Table(tuple(names[1:]), times, values[:, 1 : len(names)])


def write(path: Path, table: Table) -> None:
    """Write a version 1 table, or version 2 if it has gaps: OpenSim ends a version 1 at a NaN."""
    header = [
        "Table",
        f"version={2 if np.isnan(table.values).any() else 1}",
        f"nRows={len(table.times)}",
        f"nColumns={len(table.names) + 1}",
        f"inDegrees={'yes' if table.in_degrees else 'no'}",
        "endheader",
        "\t".join(["time", *("_".join(name.split()) for name in table.names)]) + "\n",
    ]
    template = "\t".join(["%.10g"] * (len(table.names) + 1)) + "\n"
    rows = numbers.format_rows(np.column_stack([table.times, table.values]), template, "NaN")
    write_text(path, chain(["\n".join(header)], rows))
