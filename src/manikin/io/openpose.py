"""OpenPose's JSON: a folder with a file for each frame of one camera."""

import json
import re
from pathlib import Path

import numpy as np

from manikin.core.arrays import Floats
from manikin.core.errors import FilePath, InputError
from manikin.io.files import read_text

_REMEDY = "Give a folder of OpenPose JSON files, one a frame"


def read_openpose(folder: FilePath) -> dict[int, list[Floats]]:
    """By the files' own numbers, each person's keypoints (K, 3): x, y and confidence."""
    if not Path(folder).is_dir():
        raise InputError(folder, "there is no such folder", _REMEDY)
    files = sorted(p for p in Path(folder).glob("*.[jJ][sS][oO][nN]") if p.name[0] != ".")
    frames: dict[int, list[Floats]] = {}
    for file in files:
        digits = re.findall(r"\d+", file.stem)
        if not digits or int(digits[-1]) in frames:
            cause = "the name does not end in a frame number of its own"
            raise InputError(file, cause, "Keep one camera's frames, and nothing else, in a folder")
        frames[int(digits[-1])] = _people(file)
    if not frames:
        raise InputError(folder, "there is no JSON file in this folder", _REMEDY)
    if len({len(person) for people in frames.values() for person in people}) > 1:
        raise InputError(folder, "the files differ in their number of keypoints", "Use one model")
    return frames


def _people(file: Path) -> list[Floats]:
    text = read_text(file)
    try:
        listed = [
            p.get("pose_keypoints_2d", p.get("pose_keypoints")) for p in json.loads(text)["people"]
        ]
        people = [np.array(numbers, float).reshape(-1, 3) for numbers in listed if numbers]
    except json.JSONDecodeError as error:
        cause = f"this is not OpenPose JSON ({error.msg}, at column {error.colno})"
        raise InputError(file, cause, _REMEDY, error.lineno) from None
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError):
        cause = "this is not OpenPose JSON, with x, y and confidence in people[].pose_keypoints_2d"
        raise InputError(file, cause, "Export it again") from None
    return [np.where((np.abs(p) < 1e6).all(axis=1, keepdims=True), p, 0.0) for p in people]
