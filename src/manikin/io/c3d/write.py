"""Writing C3D files: Intel floats, with force plates as type 2."""

import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from manikin.core.arrays import Floats
from manikin.core.axes import units_name
from manikin.core.errors import InputError
from manikin.core.markers import Markers
from manikin.core.recording import Event, ForcePlate
from manikin.io.c3d.parameters import BLOCK, SIGNATURE, Value, pack
from manikin.io.c3d.plates import plate_axes
from manikin.io.c3d.read import WORD
from manikin.io.gate import write_bytes


def write(
    path: Path,
    markers: Markers,
    metres_per_unit: float,
    up: str,
    events: Sequence[Event],
    plates: Sequence[ForcePlate],
) -> None:
    """Write the positions in the axes given; `up` only tells viewers how to show them."""
    count, rate, first = len(markers), markers.frame_rate, max(markers.first_frame, 0)
    last, shift = first + count - 1, markers.start_time - (first - 1) / rate
    seen = markers.seen[..., None]
    points = np.empty((count, len(markers.names), 4), "<f4")
    points[..., :3] = np.where(seen, markers.positions / metres_per_unit, 0.0)
    points[..., 3:] = np.where(seen, 0.0, -1.0)
    scale = -max(float(np.abs(points[..., :3]).max(initial=0)) / 32000, 1e-6)
    analog = _analog(plates, count, rate, metres_per_unit)
    point: dict[str, Value] = {
        "USED": _words(len(markers.names)),
        "FRAMES": _words(min(count, WORD - 1)),
        "LONG_FRAMES": _floats(count),
        "DATA_START": _words(0),
        "SCALE": _floats(scale),
        "RATE": _floats(rate),
        "UNITS": units_name(metres_per_unit),
        "X_SCREEN": "+Y" if up[1] == "x" else "+X",
        "Y_SCREEN": up.upper(),
        "LABELS": list(markers.names),
        "DESCRIPTIONS": [""] * len(markers.names),
    }
    groups = {
        "POINT": point,
        **_plate_groups(plates, rate * analog.shape[1], metres_per_unit),
        "TRIAL": {
            "ACTUAL_START_FIELD": _words(divmod(first, WORD)[::-1]),
            "ACTUAL_END_FIELD": _words(divmod(last, WORD)[::-1]),
        },
        **({"EVENT": _event_group(events, shift)} if events else {}),
        # In C3D frame 1 is at time zero. Other clocks need a word of their own.
        "MANIKIN": {"VERSION": _words(1), "CLOCK_SHIFT": _floats(shift)},
    }
    block = 2 + len(pack(groups)) // BLOCK
    point["DATA_START"] = _words(block)
    # Readers count frames by the header, so a late take that would overflow it starts at 1 there.
    span = (first, last) if last < WORD - 1 else (1, min(count, WORD - 1))
    fields = len(markers.names), analog[0].size, *span, 0, scale, block, analog.shape[1], rate
    header = struct.pack("<BB5HfHHf", 2, SIGNATURE, *fields).ljust(BLOCK, b"\0")
    body = np.hstack([points.reshape(count, -1), analog.reshape(count, -1).astype("<f4")]).tobytes()
    write_bytes(path, header + pack(groups) + body + bytes(-len(body) % BLOCK))


def _words(values: object) -> Value:
    return np.array(values, np.uint16)


def _floats(values: object) -> Value:
    return np.array(values, np.float32)


def _analog(plates: Sequence[ForcePlate], count: int, rate: float, metres: float) -> Floats:
    """(T, samples a frame, 6 a plate) forces and moments in each plate's own axes."""
    if not plates:
        return np.zeros((count, 1, 0))
    per_frame = max(round(max(plate.sample_rate for plate in plates) / rate), 1)
    if 6 * len(plates) * per_frame >= WORD or len(plates) > 255:
        raise InputError(None, "the force plates do not fit in a C3D frame", "Write TRC and MOT")
    times = np.arange(count * per_frame) / (rate * per_frame)
    columns = []
    for plate in plates:
        axes, at = plate_axes(plate.corners), np.arange(len(plate.forces)) / plate.sample_rate
        signals = [*(axes @ plate.forces.T), *(axes @ plate.moments.T / metres)]
        columns += [np.interp(times, at, signal) for signal in signals]
    return np.stack(columns, axis=1).reshape(count, per_frame, -1)


def _plate_groups(
    plates: Sequence[ForcePlate], sample_rate: float, metres: float
) -> dict[str, dict[str, Value]]:
    count = len(plates)
    labels = [f"{kind}{axis}{n + 1}" for n in range(count) for kind in "FM" for axis in "xyz"]
    analog: dict[str, Value] = {
        "USED": _words(len(labels)),
        "RATE": _floats(sample_rate),
        "GEN_SCALE": _floats(1),
        "SCALE": _floats([1] * len(labels)),
        "OFFSET": _words([0] * len(labels)),
        "LABELS": labels,
        "DESCRIPTIONS": [""] * len(labels),
        "UNITS": (["N"] * 3 + ["N" + units_name(metres)] * 3) * count,
    }
    platform = {
        "USED": _words(count),
        "TYPE": _words([2] * count),
        "ZERO": _words([0, 0]),
        "CORNERS": _floats(np.reshape([plate.corners / metres for plate in plates], (count, 4, 3))),
        "ORIGIN": _floats(np.zeros((count, 3))),
        "CHANNEL": _words(1 + np.arange(6 * count).reshape(count, 6)),
    }
    return {"ANALOG": analog, "FORCE_PLATFORM": platform}


def _event_group(events: Sequence[Event], shift: float) -> dict[str, Value]:
    return {
        "USED": _words(len(events)),
        "TIMES": _floats([divmod(event.time - shift, 60) for event in events]),
        "LABELS": [event.label for event in events],
        "CONTEXTS": [event.context for event in events],
    }
