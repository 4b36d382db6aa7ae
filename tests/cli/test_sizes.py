"""A silly rate is refused before it becomes hours of work or gigabytes."""

import re
from pathlib import Path

import pytest

import manikin
from command_line import refuse, succeed
from people import stroll


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manikin.save("walk.bvh", stroll())
    slow = re.sub("Frame Time:.*", "Frame Time: 1000", Path("walk.bvh").read_text())
    Path("slow.bvh").write_text(slow)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        *((f"render walk.bvh --rate 0.001 -o a.{kind}", "0.001 Hz") for kind in ("gif", "png")),
        ("render walk.bvh --rate 0.001 -o a.html", "0.001 Hz"),
        ("render walk.bvh --rate 1e6 -o a.gif", "outside 1 to 2000"),
        ("render slow.bvh -o a.gif", "slow.bvh: the frame rate is 0.001 Hz"),
        ("render slow.bvh -o a.mp4", "slow.bvh: the frame rate is 0.001 Hz"),
        ("animate walk.bvh --rate 1 --fps 1000 -o a.glb", "frames"),
        ("edit resample walk.bvh --rate 1 --fps 1000 -o a.glb", "frames"),
    ],
)
def test_it_is_refused_and_nothing_is_written(line, words):
    assert words in refuse(*line.split())
    assert not list(Path().glob("a.*"))


def test_poses_that_are_stored_far_apart_still_make_a_strip():
    succeed("render", "slow.bvh", "-o", "a.png")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
