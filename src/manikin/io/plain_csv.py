"""CSV with one row of labels: manikin's own markers, motions and tables, and others like them.

A point's columns are NAME_x_UNIT, NAME_y_UNIT and NAME_z_UNIT. In a motion these are world
positions, and the joints' rotations follow as NAME_in_PARENT_qw, _qx, _qy and _qz.
"""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from manikin.core import rotations as rot
from manikin.core.arrays import Floats, unit
from manikin.core.axes import METRES_PER_UNIT, units_name
from manikin.core.errors import InputError
from manikin.core.markers import Markers
from manikin.core.motion import Motion
from manikin.core.recording import Recording, Table
from manikin.core.skeleton import Skeleton
from manikin.io import mot, numbers, qualisys, trees
from manikin.io.files import Source
from manikin.io.gate import write_text
from manikin.io.names import squashed
from manikin.io.points import marker_recording, markers_of_columns
from manikin.io.sheet import Sheet
from manikin.kinematics.forward import forward

_COORDINATE = re.compile(r"(.+)[_ .:]([xyz])(?:[_ ]?[(\[]?(mm|cm|dm|m|in|ft)[)\]]?)?", re.I)
_TIME = ("time", "times", "timesec", "timeseconds")
_FORMULA = tuple("=+-@'")  # a spreadsheet would run a cell that starts with one of these


def read(source: Source) -> Recording:
    """Markers, a motion or a table, as the labels say. Bare numbers are taken for markers."""
    sheet = Sheet(source.text)
    rows = sheet.numeric(0)
    if not rows:
        raise InputError(None, "there are no rows of numbers", "Check that this is a capture file")
    labels = [label.removeprefix("'") for label in sheet.cells(rows.start - 1)]
    if len(labels) < min(len(sheet.cells(rows.start)), 3):
        return qualisys.read(source)
    keys = [squashed(label) for label in labels[:2]]
    frame = 0 if keys[0] in ("frame", "frames") else None
    time = next((column for column, key in enumerate(keys) if key in _TIME), None)
    first = (frame is not None) + (time is not None)
    names, metres = _points(labels[first:])
    turns = labels[first + 3 * len(names) :]
    is_motion = bool(names) and len(turns) == 4 * len(names) and turns[0].endswith("_qw")
    if not names or (turns and not is_motion):
        if time != 0:
            cause = "the labels are neither x, y and z of markers nor a table that starts with time"
            raise InputError(None, cause, "Export it as C3D or TRC", sheet.lines[rows.start - 1])
        return Recording(
            replace(mot.read_table(sheet, rows.start - 1), names=tuple(labels[1:])), "csv"
        )
    table = sheet.numbers(sheet.last_block(0), len(labels))
    frames, times = (None if column is None else table[:, column] for column in (frame, time))
    columns = table[:, first : first + 3 * len(names)]
    rate = source.rate or (30.0 if is_motion and len(table) == 1 else None)  # a pose needs none
    markers, notes = markers_of_columns(names, columns, frames, times, None, rate)
    if not is_motion:
        return marker_recording(markers, "csv", metres, notes)
    quaternions = table[:, len(labels) - len(turns) : len(labels)].reshape(len(table), -1, 4)
    motion = _motion(markers, turns[::4], quaternions).transformed(scale=metres or 1.0)
    return Recording(motion, "csv", metres, notes=tuple(notes))


def _points(labels: list[str]) -> tuple[list[str], float | None]:
    """The names of the leading x, y, z triples, and their unit."""
    names, metres = [], None
    for start in range(0, len(labels) - 2, 3):
        found = [
            match for label in labels[start : start + 3] if (match := _COORDINATE.fullmatch(label))
        ]
        if [match[2].lower() for match in found] != ["x", "y", "z"]:
            break
        names.append(found[0][1])
        metres = METRES_PER_UNIT.get((found[0][3] or "").lower())
    return names, metres


def _motion(joints: Markers, labels: list[str], quaternions: Floats) -> Motion:
    names, points = joints.names, joints.positions
    if len(points) != len(quaternions) or np.isnan(points).any() or np.isnan(quaternions).any():
        raise InputError(None, "a motion may have no gaps", numbers.AGAIN)
    places = {f"_in_{name}_qw": place for place, name in enumerate(names)}
    listed = [places.get(label[len(name) :], -1) for name, label in zip(names, labels, strict=True)]
    order, parents = trees.parents_first(listed)
    points, rotations = points[:, order], unit(quaternions[:, order])
    tree = Skeleton(tuple(names[j] for j in order), parents, *np.zeros((2, len(names), 3)))
    world = forward(Motion(tree, points, rotations, joints.frame_rate)).rotations
    bones = rot.rotate(rot.inverse(world[:, parents]), points - points[:, parents])
    roots = parents[:, None] < 0
    offsets = np.where(roots, 0.0, np.median(bones, axis=0))
    translations = np.where(roots, points, bones)
    return Motion(replace(tree, offsets=offsets), translations, rotations, joints.frame_rate)


def write_markers(path: Path, markers: Markers, metres_per_unit: float) -> None:
    """Write with blank cells for gaps."""
    steps, suffix = np.arange(len(markers)), units_name(metres_per_unit)
    labels = [f"{name}_{axis}_{suffix}" for name in markers.names for axis in "xyz"]
    clock = markers.first_frame + steps, markers.start_time + steps / markers.frame_rate
    positions = markers.positions.reshape(len(markers), -1) / metres_per_unit
    _write(path, ["frame", "time", *labels], np.column_stack([*clock, positions]))


def write_motion(path: Path, motion: Motion) -> None:
    """Write world positions in metres, then each joint's rotation against its parent."""
    names, steps = motion.skeleton.names, np.arange(len(motion))
    labels = [f"{name}_{axis}_m" for name in names for axis in "xyz"]
    for name, parent in zip(names, motion.skeleton.parents, strict=True):
        stem = f"{name}_in_{names[parent]}" if parent >= 0 else name
        labels += [f"{stem}_q{part}" for part in "wxyz"]
    arrays = forward(motion).positions, rot.continuous(motion.rotations)
    values = [array.reshape(len(motion), -1).round(9) + 0.0 for array in arrays]
    _write(
        path,
        ["frame", "time", *labels],
        np.column_stack([steps + 1, steps / motion.frame_rate, *values]),
    )


def write_table(path: Path, table: Table) -> None:
    """Write the columns as they are."""
    _write(path, ["time", *table.names], np.column_stack([table.times, table.values]))


def write_records(path: Path, records: Sequence[Mapping[str, Any]]) -> None:
    """A row for each record, and a column for each key. What is missing or NaN is left blank."""

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return f"{value:.6g}" if np.isfinite(value) else ""
        return _inert(value) if isinstance(value, str) else value

    text, keys = io.StringIO(), list({key: None for record in records for key in record})
    rows = ([cell(record.get(key)) for key in keys] for record in records)
    csv.writer(text, lineterminator="\n").writerows(chain([keys], rows))
    write_text(path, text.getvalue())


def _inert(text: str) -> str:
    flat = " ".join(text.split())
    return "'" + flat if flat.startswith(_FORMULA) else flat


def _write(path: Path, labels: Sequence[str], values: Floats) -> None:
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(map(_inert, labels))
    rows = numbers.format_rows(values, ",".join(["%.10g"] * len(labels)) + "\n")
    write_text(path, chain([header.getvalue()], rows))
