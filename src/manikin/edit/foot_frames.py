"""The orientation of a performer's soles and toes, from the rig and from standing flat."""

import numpy as np

from manikin.core import rotations as rot
from manikin.core.arrays import FORWARD, LEFT, UP, Floats, angle_between, dot, length, unit
from manikin.core.axes import AXES, nearest_axis
from manikin.core.signals import smooth, velocity
from manikin.edit.joint_frames import square_to
from manikin.edit.segments import Segments, in_frame

TIPTOE = np.radians([8, 14])  # of a standing heel over the rest pose's: from an error to real
SOLE_PLAY = np.radians(10)  # of a standing foot's tilt, that may be real; planting levels it
SPLAYED_LEG = np.radians(15)  # a rest pose with legs this far apart has its feet tilted with them
STEEPEST_FLAT_FOOT = np.radians(48)  # ankle to ball; anything steeper is on tiptoe
USUAL_FLAT_FOOT = np.radians(25)


def foot_turns(segments: Segments, side: str, shank: Floats) -> Floats:
    """World rotations (T, 4) that are the identity for a flat foot that points along +Z."""
    role = side + "Foot"
    turns, bone = segments.turns(role), segments.bone(role)
    ahead = in_frame(turns, rot.rotate(shank, FORWARD) if bone is None else bone)
    slope = np.array([0, -np.sin(USUAL_FLAT_FOOT), np.cos(USUAL_FLAT_FOOT)])
    built, up = in_frame(turns, rot.rotate(shank, UP)), _flat_up(segments, role, turns, shank)
    if segments.rest is not None:
        resting = _resting_foot(segments, side)
        if segments.exact:
            return rot.multiply(turns, resting)
        built = rot.rotate(resting, UP)
        ahead = rot.rotate(resting, FORWARD) if bone is None else ahead
    elif segments.square and bone is not None:
        left = square_to(ahead, in_frame(turns, rot.rotate(shank, LEFT)))
        built = rot.rotate(rot.aligning(slope, LEFT, ahead, left), UP)
    if up is None:
        up = built
    elif segments.rest is not None:
        up = _corrected_sole(built, up, ahead)
    if bone is not None and -ahead @ up > np.sin(STEEPEST_FLAT_FOOT):
        return rot.multiply(turns, rot.aligning(slope, UP, ahead, up))
    return rot.multiply(turns, rot.aligning(UP, FORWARD, up, ahead))


def toe_bend(segments: Segments, side: str, foot: Floats) -> Floats:
    """(T,) rad by which the toes point down from the sole."""
    bent = rot.multiply(
        rot.inverse(foot), segments.poses.rotations[:, segments.rig[side + "ToeBase"]]
    )
    if segments.rest is not None:
        straight = _resting_foot(segments, side)
    else:
        flat = np.exp(20 * (rot.rotate(foot, UP)[:, 1] - 1)) + 1e-9
        straight = rot.inverse(rot.mean(bent, flat))
        if segments.square:
            ahead = AXES[nearest_axis(rot.rotate(straight, FORWARD))]
            straight = rot.aligning(FORWARD, LEFT, ahead, rot.rotate(straight, LEFT))
    return rot.twist_angle(rot.multiply(bent, straight), LEFT)


def _resting_foot(segments: Segments, side: str) -> Floats:
    assert segments.rest is not None
    splay = rot.angle(
        rot.multiply(segments.rest[side + "UpLeg"], rot.inverse(segments.rest["Hips"]))
    )
    straight = rot.angle(
        rot.multiply(segments.rest[side + "UpLeg"], rot.inverse(segments.rest[side + "Leg"]))
    )
    tilted = splay > SPLAYED_LEG and straight < np.radians(2)
    return rot.inverse(segments.rest[side + "Leg" if tilted else "Hips"])


def _flat_up(segments: Segments, role: str, turns: Floats, shank: Floats) -> Floats | None:
    """Up in the foot's frame while it stands flat: low, under its shank, and not turning."""
    ups = rot.rotate(rot.inverse(turns), UP)
    spin = length(velocity(smooth(ups, 0.015 * segments.frame_rate), segments.frame_rate))
    height = segments.at(role)[:, 1]
    lift = height - np.minimum(segments.at("LeftFoot"), segments.at("RightFoot"))[:, 1]
    standing = (lift < 0.04 * segments.size) & (rot.rotate(shank, UP)[:, 1] > 0.75)
    # A runner's foot is hardly ever flat, so a rest pose knows better.
    fastest = 2.5 if segments.rest is None else 1.0
    if not standing.any() or (calmest := np.quantile(spin[standing], 0.1)) > fastest:
        return None
    weights = standing * np.exp(-((spin / max(0.8, 1.5 * calmest)) ** 2))
    # The ankle is lowest when the heel is down, so low frames pick the cluster.
    low = np.quantile(height[weights > 0.1 * weights.max()], 0.1)
    up = unit(weights * np.exp(-np.abs(height - low) / (0.03 * segments.size)) @ ups)
    for _ in range(5):
        up = unit(weights * np.exp((dot(ups, up) - 1) / np.radians(5) ** 2) @ ups)
    return up


def _corrected_sole(built: Floats, seen: Floats, ahead: Floats) -> Floats:
    """A foot's up in the rest pose, turned towards up while it stands if that is far off."""
    raised = np.arcsin(built @ ahead) - np.arcsin(seen @ ahead)
    lowered = rot.about(unit(np.cross(seen, ahead)), raised * np.interp(raised, TIPTOE, [0, 1]))
    seen = rot.rotate(lowered, seen)
    excess = max(float(angle_between(built, seen)) - SOLE_PLAY, 0)
    return rot.rotate(rot.about(unit(np.cross(built, seen)), excess), built)
