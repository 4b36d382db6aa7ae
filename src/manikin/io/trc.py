"""TRC marker files, as Cortex, OpenSim, OpenCap and Pose2Sim write them."""

import re
from itertools import chain
from pathlib import Path

import numpy as np

from manikin.core.axes import units_name
from manikin.core.errors import InputError
from manikin.core.markers import Markers
from manikin.core.recording import Recording
from manikin.io import numbers
from manikin.io.files import Source
from manikin.io.gate import write_text
from manikin.io.names import squashed, without
from manikin.io.points import marker_recording, markers_of_columns
from manikin.io.sheet import Sheet


def read(source: Source) -> Recording:
    """The markers, in metres if the header names a unit."""
    sheet = Sheet(source.text)
    top = next((r for r, _ in sheet.header() if re.match(r"\W*frame\b", sheet.rows[r], re.I)), None)
    if top is None:
        cause = "the TRC header has no 'Frame#' row of marker names"
        raise InputError(None, cause, "Check that this is a whole TRC file")
    header = _header(sheet, top)
    names = _names(sheet, top)
    rows = sheet.last_block(top + 1)
    table = sheet.numbers(rows, 2 + 3 * len(names))
    stated_count = numbers.optional_number(header.get("numframes", ""))
    last = len(sheet.cells(rows[-1]))
    if (stated_count or 0) > len(rows) and source.text[-1] != "\n" and (last - 2) % 3:
        raise numbers.cut_short(sheet.lines[rows[-1]])
    stated_rate = numbers.optional_number(header.get("datarate", ""))
    # Cortex appends the reflections that nobody labelled, past the columns that it heads.
    width = 2 + max(3 * len(names), len(_words(sheet, top + 1)) * (rows.start > top + 1))
    strays = np.isfinite(table[:, width::3]).any(axis=0).sum() if len(names) > 3 else 0
    markers, notes = markers_of_columns(
        names,
        table[:, 2 : width if strays else None],
        table[:, 0],
        table[:, 1],
        stated_rate,
        source.rate,
    )
    if strays:
        notes.append(f"Left out {strays} unlabelled trajectories past the last heading.")
    notes += numbers.count_notes(stated_count, len(rows), source.text)
    return marker_recording(markers, "trc", numbers.stated_unit(header.get("units", "")), notes)


def _words(sheet: Sheet, row: int) -> list[str]:
    return [word for cell in sheet.cells(row) for word in cell.split()]


def _header(sheet: Sheet, top: int) -> dict[str, str]:
    for row in range(top - 1):
        keys = [squashed(word) for word in _words(sheet, row)]
        if "datarate" in keys:
            values = _words(sheet, row + 1)
            if len(sheet.cells(row + 1)) == len(keys):
                values = sheet.cells(row + 1)  # a blank cell keeps its place
            return dict(zip(keys, values, strict=False))
    return {}


def _names(sheet: Sheet, top: int) -> list[str]:
    cells = sheet.cells(top)
    if len(cells) == 1:  # spaces in the header, though the data has tabs
        cells = cells[0].split()
    cells = cells[2:]
    if not any(cell for place, cell in enumerate(cells) if place % 3):
        return cells[::3]
    if sheet.separator in (None, " ") and "   " in sheet.rows[top]:
        wide = re.split(r" {3,}", sheet.rows[top].split(None, 2)[-1].strip())
        if 3 * len(wide) == len(_words(sheet, top + 1)):
            return wide  # names that hold single spaces
    return [cell for cell in cells if cell]


def write(path: Path, markers: Markers, metres_per_unit: float) -> None:
    """Write the header that OpenSim demands. Gaps are NaN: it loses a last cell that is blank."""
    count, rate, first = len(markers), f"{markers.frame_rate:.10g}", markers.first_frame
    names = without('*+/\\"', markers.names)
    values = [rate, rate, count, len(names), units_name(metres_per_unit), rate, first, count]
    header = [
        "PathFileType\t4\t(X/Y/Z)\tmarkers.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits"
        "\tOrigDataRate\tOrigDataStartFrame\tOrigNumFrames",
        "\t".join(map(str, values)),
        "Frame#\tTime" + "".join(f"\t{name}\t\t" for name in names),
        "\t" + "".join(f"\tX{n}\tY{n}\tZ{n}" for n in range(1, len(names) + 1)),
        "\n",
    ]
    steps = np.arange(count)
    times = markers.start_time + steps / markers.frame_rate
    positions = markers.positions.reshape(count, -1) / metres_per_unit
    cell = f"\t%.{numbers.decimals_for(metres_per_unit)}f"
    template = "%d\t%.7f" + cell * positions.shape[1] + "\n"
    rows = numbers.format_rows(np.column_stack([first + steps, times, positions]), template, "NaN")
    write_text(path, chain(["\n".join(header)], rows))
