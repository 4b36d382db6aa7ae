"""Markers, events and force plates from a C3D file."""

from collections import Counter
from dataclasses import replace

import numpy as np

from manikin.core.errors import InputError
from manikin.core.markers import Markers
from manikin.core.recording import Event, Recording
from manikin.io import limits, numbers
from manikin.io.c3d.parameters import BLOCK, Parameters
from manikin.io.c3d.plates import read_plates
from manikin.io.files import Source
from manikin.io.names import squashed, unique
from manikin.io.numbers import widened
from manikin.io.points import UNLABELLED, marker_recording, output_rules
from manikin.io.text import decode_name

WORD = 65536  # counts in the header stop below this
MASS_KEYS = ("PROCESSING:BODYMASS", "SUBJECTS:BODYMASS", "SUBJECT:MASS", "SUBJECT:WEIGHT")


def read(source: Source) -> Recording:
    """The file's content, in metres if POINT:UNITS names a unit."""
    data = source.data
    parameters = Parameters(data)
    processor = parameters.processor
    _, points, analog_words, first, last, _, _, _, block = processor.integers(
        data[:18], False
    ).tolist()
    header_scale, _, header_rate = np.nan_to_num(widened(processor.floats(data[12:24]))).tolist()
    points = points or int(parameters.number("POINT:USED", signed=False))
    scale = parameters.number("POINT:SCALE") or header_scale
    start = BLOCK * ((block or int(parameters.number("POINT:DATA_START", signed=False))) - 1)
    if points < 1:
        raise InputError(None, "the file has no markers", "Export the marker trajectories")
    if start < BLOCK or not scale:
        raise InputError(None, "the header's data start or scale is not valid", numbers.AGAIN)
    limits.require_at_most(points, limits.NAMES, "markers")

    frame_bytes = (4 * points + analog_words) * (4 if scale < 0 else 2)
    body = memoryview(data)[start:]
    first, count, notes = _frame_range(parameters, first, last, body, frame_bytes)
    limits.require_at_most(count, limits.FRAMES, "frames")
    decode = processor.floats if scale < 0 else processor.integers
    words = decode(body[: count * frame_bytes]).reshape(count, -1)
    stored = words[:, : 4 * points].reshape(count, points, 4)
    positions = widened(stored[..., :3]) * (scale if scale > 0 else 1.0)
    positions[widened(stored[..., 3]) < 0] = np.nan

    stated_rate = float(f"{parameters.number('POINT:RATE') or header_rate:.7g}")
    rate = numbers.frame_rate(source.rate, stated_rate)
    lead = parameters.number("MANIKIN:CLOCK_SHIFT")
    metres = numbers.stated_unit(parameters.text("POINT:UNITS"))
    raw = Markers(
        _labels(parameters, points, notes), positions, rate, first, (first - 1) / rate + lead
    )
    plates, left_out = read_plates(parameters, words[:, 4 * points :], rate, metres or 1.0)
    recording = marker_recording(raw, "c3d", metres, notes + left_out, _declared(parameters))
    stretch = stated_rate / rate if stated_rate > 0 else 1.0
    events = [replace(e, time=e.time * stretch + lead) for e in _events(parameters, data)]
    masses = [mass for key in MASS_KEYS if 2 < (mass := parameters.number(key)) < 400]
    leg = sum(parameters.number(f"PROCESSING:{side}LEGLENGTH") for side in "LR") / 2000
    return replace(
        recording,
        events=tuple(events),
        plates=tuple(plates),
        mass=masses[0] if masses else None,
        leg_length=leg if 0.2 < leg < 1.5 else None,
    )


def _long(parameters: Parameters, key: str) -> int:
    """A count that is stored as two words, the low one first."""
    words = parameters.numbers(key, signed=False)[:2]
    return int(words @ np.array([1, WORD])[: len(words)])


def _frame_range(
    parameters: Parameters, first: int, last: int, body: memoryview, frame_bytes: int
) -> tuple[int, int, list[str]]:
    """The first frame's number and the frame count. A file has four places to state them."""
    trial_first = _long(parameters, "TRIAL:ACTUAL_START_FIELD")
    counts = [
        last - first + 1,
        int(parameters.number("POINT:FRAMES", signed=False)),
        _long(parameters, "TRIAL:ACTUAL_END_FIELD") - trial_first + 1,
        int(parameters.number("POINT:LONG_FRAMES")),
    ]
    if trial_first + counts[2] >= WORD and first in (1, WORD - 1, trial_first % WORD):
        first = trial_first
    if WORD - 1 in (last, counts[1]):
        counts.reverse()
    room = len(body) // frame_bytes
    # Zeros pad the last block, and they are not frames.
    padding = min(BLOCK - 1, len(body)) - len(bytes(body[1 - BLOCK :]).rstrip(b"\0"))
    held = -((padding - len(body)) // frame_bytes)
    for count in counts:
        if (
            0 < count <= room
            and len(body) - count * frame_bytes < BLOCK
            and count >= min(held, room)
        ):
            return first, count, []
    stated = next((count for count in counts if count > 0), 0)
    if 0 < stated <= room < WORD - 1:
        spare = room - stated
        unread = spare and any(body[stated * frame_bytes :][:frame_bytes])
        if not unread or parameters.number("ROTATION:USED") or held > room:
            return first, stated, []
    if held > room or not held or (stated > room and len(body) % BLOCK):
        raise numbers.cut_short()
    note = f"The header says {stated:,} frames, but the file holds {held:,}: all were read."
    return first, held, [note]


def _labels(parameters: Parameters, points: int, notes: list[str]) -> tuple[str, ...]:
    labels, descriptions = (
        [*parameters.texts(key), *[""] * points][:points]
        for key in ("POINT:LABELS", "POINT:DESCRIPTIONS")
    )
    pairs = list(zip(labels, descriptions, strict=True))
    uses, tellings = Counter(labels), Counter(descriptions)
    all_cut = all(label and squashed(label) == squashed(text)[:4] for label, text in pairs)
    full = [
        text if (all_cut or uses[label] > 1) and text and tellings[text] == 1 else label
        for label, text in pairs
    ]
    if full != labels:
        notes.append("Labels are cut short or repeat: took the names in POINT:DESCRIPTIONS.")
    return unique(full, UNLABELLED)


def _declared(parameters: Parameters) -> list[str]:
    lists = {*output_rules()["declaring"], *parameters.texts("POINT:TYPE_GROUPS")[::2]}
    lists -= {"LABELS", "MARKERS"}
    return [label for name in lists for label in parameters.texts(f"POINT:{name.upper()}")]


def _events(parameters: Parameters, data: bytes) -> list[Event]:
    clock = parameters.numbers("EVENT:TIMES")
    times = (60 * clock[: len(clock) - 1 : 2] + clock[1::2]).tolist()
    times = times[: int(parameters.number("EVENT:USED", len(times), signed=False))]
    contexts = [*parameters.texts("EVENT:CONTEXTS"), *[""] * len(times)]
    events = [
        Event(*e) for e in zip(times, parameters.texts("EVENT:LABELS"), contexts, strict=False)
    ]
    key, count = parameters.processor.integers(data[298:302]).tolist()
    if not events and key == 12345 and 0 < count <= 18:  # the older place, in the header
        times = np.nan_to_num(widened(parameters.processor.floats(data[304:376]))).tolist()
        labels = [decode_name(data[at : at + 4]).strip(" \0") for at in range(396, 468, 4)]
        events = [Event(time, label) for time, label in zip(times, labels, strict=True)][:count]
    return sorted(events, key=lambda event: event.time)
