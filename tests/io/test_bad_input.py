"""Files as people save them, damaged files, and outputs that cannot be written."""

import os
import random
import re
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_allclose

import io_samples as samples
from io_samples import edit_glb, saved
from manikin.core.errors import InputError
from manikin.core.recording import Event, ForcePlate, Table
from manikin.io import formats
from manikin.io.gate import check_output, replacing

ROUNDS = int(os.environ.get("MANIKIN_FUZZ_ROUNDS", "100"))
TEXTS = ["a.bvh", "a.amc", "a.trc", "a.htr", "a.htr2", "a.mot", "v.csv", "m.csv", "q.tsv", "a.csv"]
OTHERS = ["a.asf", "j.csv", "a.c3d", "a.glb", "a.ply", "a.obj", "a.stl"]


@pytest.fixture
def folder(tmp_path):
    """A small clean file of every format."""
    typed = {"a.bvh": samples.BVH, "a.asf": samples.ASF, "a.amc": samples.AMC}
    typed |= {"v.csv": samples.VICON, "m.csv": samples.MOTIVE, "q.tsv": samples.QUALISYS}
    for name, text in typed.items():
        saved(tmp_path, name, text)
    plate = ForcePlate(np.eye(4, 3), np.ones((18, 3)), np.ones((18, 3)), 200.0)
    for name in ("a.trc", "a.csv", "a.c3d"):
        formats.write_markers(
            tmp_path / name, samples.markers(), events=[Event(1, "a")], plates=[plate]
        )
    for name in ("a.htr", "a.htr2", "j.csv"):
        formats.write_motion(tmp_path / name, samples.motion(3))
    for name in ("a.ply", "a.obj", "a.stl"):
        formats.write_mesh(tmp_path / name, samples.mesh())
    formats.write_table(tmp_path / "a.mot", Table(("a", "b"), np.arange(3) / 4, np.eye(3, 2) / 4))
    formats.write_glb(tmp_path / "a.glb", [samples.body()], {"a": [samples.motion(3)]})
    return tmp_path


def arrays(path):
    content = formats.read_recording(path).content
    kept = [value for value in vars(content).values() if isinstance(value, np.ndarray | float)]
    return np.concatenate([np.ravel(value) for value in kept])


def decimal_commas(text):
    return re.sub(r"(?<=\d)\.(?=\d)", ",", text.replace(",", ";"))


SAVINGS = {
    "windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "bare utf-16": lambda text: text.encode("utf-16-be"),
    "decimal commas": decimal_commas,
    "semicolons": lambda text: decimal_commas(text).replace("\t", ";"),
    "a space for a tab": lambda text: text.replace("\t", " "),
    "four spaces for a tab": lambda text: text.replace("\t", "    "),
    "capitals": str.upper,
    "small letters": str.lower,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n"),
    "title": lambda text: "Walking trial 3, second try\n\n" + text,
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_text_reads_the_same_however_it_was_saved(folder, saving):
    for name in TEXTS:
        clean = arrays(folder / name)
        saved(folder, name, SAVINGS[saving]((folder / name).read_text("utf-8")))
        assert_allclose(arrays(folder / name), clean, err_msg=name)


def read_every_way(path):
    """Read what can be read. Anything but an InputError escapes and fails the test."""
    for read in (formats.read_recording, formats.read_mesh, formats.read_body):
        with suppress(InputError):
            read(path)


def damaged(data, rng):
    at, reach = rng.randrange(len(data)), rng.choice([1, 1, 4, 40])
    if rng.random() < 0.4 and (words := list(re.finditer(rb"[-\d.]+", data))):
        at, end = rng.choice(words).span()
        odd = [
            b"0",
            b"-1",
            b"1e308",
            b"1e-300",
            b"nan",
            b"inf",
            b"99999999999",
            b"4000000",
            b"",
            b"x",
        ]
        return data[:at] + rng.choice(odd) + data[end:]
    fillings = [b"", rng.randbytes(reach), b"\xff" * reach, bytes(reach), data[at : at + reach] * 2]
    return data[:at] + rng.choice(fillings) + data[at + reach :] * (rng.random() < 0.85)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TEXTS + OTHERS)
def test_damage_gives_a_result_or_one_line(folder, name):
    rng, clean = random.Random(name), (folder / name).read_bytes()
    for _ in range(ROUNDS):
        read_every_way(saved(folder, name, damaged(clean, rng)))


@pytest.mark.filterwarnings("error")
def test_any_gltf_field_may_be_wrong(folder):
    rng, path = random.Random(0), folder / "a.glb"
    clean = path.read_bytes()

    def spoil(item):
        key = rng.choice(list(item) if isinstance(item, dict) else range(len(item)))
        if isinstance(item[key], dict | list) and item[key] and rng.random() < 0.9:
            return spoil(item[key])
        item[key] = rng.choice([None, -1, 0, 1, 3, 10**12, 1e300, float("nan"), "x", [], {}, [0]])

    for _ in range(2 * ROUNDS):
        path.write_bytes(clean)
        edit_glb(path, spoil)
        read_every_way(path)


@pytest.mark.parametrize("name", [name for name in TEXTS + OTHERS if name != "a.asf"])
def test_empty_truncated_and_wrong_kind_files_are_refused_by_name(folder, name):
    read = formats.read_mesh if name[2:] in ("ply", "obj", "stl") else formats.read_recording
    whole = (folder / name).read_bytes()
    cut = {"a.c3d": 400, "a.htr": 40, "a.htr2": 40, "a.mot": 4, "a.obj": 3}.get(name, 22)
    for content in (
        b"",
        whole[:-cut],
        b"Dear Ann,\nsee you on Monday.\n",
        b"\x89PNG\r\n" + bytes(range(256)),
    ):
        with pytest.raises(InputError, match=name):
            read(saved(folder, name, content))


def test_content_outranks_the_extension(folder):
    assert formats.read_recording((folder / "a.trc").rename(folder / "b.bvh")).format == "trc"
    with pytest.raises(InputError, match="a mesh, not a capture"):
        formats.read_recording(folder / "a.obj")


JOINT = "JOINT a { OFFSET 0 0 1 "
PAST_LIMITS = {
    "deep.bvh": ("HIERARCHY ROOT a {" + JOINT * 600, "limit is 500"),
    "wide.bvh": ("HIERARCHY ROOT a {" + (JOINT + "}") * 2100, "limit is 2,000"),
    "hollow.bvh": (
        "HIERARCHY ROOT a { CHANNELS 1 Xrotation "
        + (JOINT + "}") * 1900
        + "} MOTION\n"
        + "0\n" * 50_000,
        "too few bytes",
    ),
    "skip.trc": (
        "Frame#\tTime\tA\n" + "".join(f"{n}\t0\t1\t1\t1\n" for n in (1, 2, 3, 10**9)),
        "limit",
    ),
    "vast.ply": (
        "ply\nformat ascii 1.0\nelement vertex 999999999\nproperty float x\nend_header\n1",
        "truncated",
    ),
    "vast.stl": (bytes(80) + b"\xff" * 54, "truncated"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_limits_are_enforced_before_allocating(tmp_path, name):
    content, message = PAST_LIMITS[name]
    read = formats.read_mesh if name.startswith("vast") else formats.read_recording
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(saved(tmp_path, name, content))
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_a_file_over_two_gibibytes_is_not_opened(tmp_path):
    os.truncate(saved(tmp_path, "a.bvh", ""), (2 << 30) + 1)  # sparse, so it takes no room
    with pytest.raises(InputError, match="2 GiB"):
        formats.read_recording(tmp_path / "a.bvh")


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    path = saved(tmp_path, "a.txt", "old")
    mode = path.stat().st_mode
    with pytest.raises(KeyError), replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyError
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
    with replacing(path) as scratch:
        scratch.write_text("new")
    assert (path.read_text(), path.stat().st_mode) == ("new", mode)


def test_outputs_are_checked_before_the_work(tmp_path):
    for path, suffixes, message in [
        (tmp_path / "no" / "a.glb", (), "does not exist"),
        (tmp_path, (), "is a folder"),
        (tmp_path / "a.fbx", [".glb"], r"End the name in \.glb"),
    ]:
        with pytest.raises(InputError, match=message):
            check_output(path, suffixes)
