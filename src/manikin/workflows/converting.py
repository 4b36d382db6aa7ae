"""One format to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from manikin.core.axes import METRES_PER_UNIT
from manikin.core.errors import FilePath, InputError, blame
from manikin.core.markers import Markers
from manikin.core.motion import Motion
from manikin.core.recording import Recording, Table
from manikin.core.standard import JOINT, NAMES
from manikin.edit.puppet import Puppet
from manikin.edit.rig import Rig
from manikin.edit.target_rigs import naming_for
from manikin.io import formats
from manikin.io.gate import check_output, require_distinct
from manikin.io.gltf.write import Storage
from manikin.kinematics.forward import forward
from manikin.workflows.exporting import chosen_rig, naming_notes, naming_of
from manikin.workflows.loading import (
    capture_of,
    load_body,
    load_capture,
    markers_in_metres,
    open_recording,
)
from manikin.workflows.options import INFER_ALL, CaptureOptions, TargetRig
from manikin.workflows.skeleton_captures import any_motion_upright, frames_to_skip


@dataclass(frozen=True)
class Conversion:
    """What `convert` wrote."""

    kind: str  # "motion", "markers", "table", "mesh" or "character"
    frames: int | None
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def convert(
    source: FilePath,
    output: FilePath,
    *,
    rig: TargetRig | None = None,
    options: CaptureOptions = INFER_ALL,
) -> Conversion:
    """Write `source` in the format of `output`. Markers are solved if that holds only skeletons.

    With `rig`, a motion or a character is written under the joint names of Unreal or of VRM.
    """
    suffix = check_output(output).suffix.lower()
    require_distinct([output], [source])
    kinds = formats.kinds_of(source)
    if rig := chosen_rig(rig, output):
        if "capture" in kinds and suffix != ".vrm":
            return _named_motion(source, output, rig, options)
        return _named_character(source, output, rig, kinds)
    if "capture" not in kinds or ("mesh" in kinds and suffix in {*formats.MESH_OUTPUTS} - {".glb"}):
        check_output(output, formats.MESH_OUTPUTS)
        formats.write_mesh(output, mesh := formats.read_mesh(source))
        return Conversion("mesh", None, warnings=mesh.warnings)
    recording = open_recording(source, options)
    content = recording.content
    if isinstance(content, Table):
        formats.write_table(output, content)
        return Conversion("table", len(content.times), recording.notes)
    check_output(output, dict.fromkeys([*formats.MOTION_OUTPUTS, *formats.MARKER_OUTPUTS]))
    with blame(source):
        if isinstance(content, Motion):
            return _motion(recording, content, Path(output), options)
        if suffix in formats.MARKER_OUTPUTS:
            return _markers(recording, Path(output), options)
    capture = capture_of(source, recording, options)
    formats.write_motion(output, capture.motion)
    return Conversion("motion", len(capture.motion), capture.notes, capture.warnings)


def _named_motion(
    source: FilePath, output: FilePath, rig: TargetRig, options: CaptureOptions
) -> Conversion:
    """On the standard skeleton, whose tree and T-pose both rigs take as they are."""
    check_output(output, [*formats.MOTION_OUTPUTS, ".vrma"])
    capture = load_capture(source, options)
    joints = {name: JOINT[name] for name in NAMES[1:]}
    naming = naming_for(rig, Rig(capture.motion.skeleton, "manikin", joints), {})
    formats.write_named_motion(output, capture.motion, naming)
    return Conversion("motion", len(capture.motion), capture.notes, capture.warnings)


def _named_character(
    source: FilePath, output: FilePath, rig: TargetRig, kinds: Sequence[formats.Kind]
) -> Conversion:
    if "character" not in kinds:
        remedy = "Use `manikin animate`" if "capture" in kinds else "Rig it with `manikin body fit`"
        raise InputError(source, "this holds no rigged character to write", remedy)
    check_output(output, formats.CHARACTER_OUTPUTS)
    loaded = load_body(source)
    with blame(source):
        naming = naming_of(Puppet.of(loaded.body), rig)
    formats.write_glb(output, [loaded.body], storage=Storage(namings=[naming]))
    notes = loaded.notes + naming_notes(rig, loaded.body)
    if "capture" in kinds and loaded.body.foreign is None:
        notes += ("The character is written at rest; `manikin animate` writes it with its clips.",)
    return Conversion("character", None, notes, loaded.warnings)


def _markers(recording: Recording, output: Path, options: CaptureOptions) -> Conversion:
    markers, unit, notes = markers_in_metres(recording, options.units)
    markers = markers.cut(frames_to_skip(options, len(markers)), len(markers))
    whole = not options.skip  # plates are on the markers' clock
    formats.write_markers(
        output,
        markers,
        metres_per_unit=unit,
        up=options.up or recording.up or "+z",
        events=recording.events,
        plates=recording.plates if whole else (),
    )
    if (recording.plates or recording.events) and not (whole and output.suffix.lower() == ".c3d"):
        notes += ("Force plates and events are kept only in a whole C3D.",)
    return Conversion("markers", len(markers), (*recording.notes, *notes))


def _motion(
    recording: Recording, motion: Motion, output: Path, options: CaptureOptions
) -> Conversion:
    notes: tuple[str, ...] = ()
    if recording.format == "bvh" == output.suffix.lower()[1:] and not (options.units or options.up):
        motion = motion.transformed(scale=METRES_PER_UNIT["cm"])  # the very same numbers
    else:
        motion, notes = any_motion_upright(recording, motion, options)
    motion = motion.take(slice(frames_to_skip(options, len(motion)), None))
    notes = (*recording.notes, *notes)
    if output.suffix.lower() in formats.MOTION_OUTPUTS:
        formats.write_motion(output, motion)
        return Conversion("motion", len(motion), notes)
    formats.write_markers(
        output, Markers(motion.skeleton.names, forward(motion).positions, motion.frame_rate)
    )
    return Conversion("markers", len(motion), (*notes, "The markers are the joints' positions."))
