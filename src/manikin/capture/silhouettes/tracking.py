"""From the outlines of a take to its motion."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from manikin.capture.silhouettes.dynamics import follow, headings_of
from manikin.capture.silhouettes.foreground import Background
from manikin.capture.silhouettes.model import EYE, HIPS_AT, STATE, SilhouetteModel
from manikin.capture.silhouettes.outlines import outline_of
from manikin.capture.silhouettes.states import HIPS, travelling
from manikin.capture.silhouettes.views import DISTANCES, eyes_at, in_view
from manikin.core.arrays import Bools, Floats, Pixels
from manikin.core.errors import InputError
from manikin.core.motion import Motion
from manikin.core.signals import interpolate, runs, smooth
from manikin.kinematics.forward import forward

_CUT = 0.3  # radii of the shape along the picture's edge, from which it counts as cut off
_SCRAP = 0.3  # of the usual radius


@dataclass(frozen=True, eq=False)
class Seen:
    """What is kept of T pictures. Rows are zero where there was no whole person."""

    looks: Floats  # (T, L)
    places: Floats  # (T, 3) pixels: the outline's centre and radius
    found: Bools  # (T,)


@dataclass(frozen=True, eq=False)
class Followed:
    """A take's motion, with the camera on the side of +Z."""

    motion: Motion  # of the usual body, at even times
    pixels: Floats  # (T, J, 2) the joints in each picture; NaN where there was no whole person
    unlikeness: float  # the median gap to the nearest example; about 1 for the training's own


def observe(pictures: Iterable[Pixels], background: Background, model: SilhouetteModel) -> Seen:
    """Describe the person's outline in each picture, holding one picture at a time."""
    looks, places, cut, near = [], [], [], None
    for picture in pictures:
        mask = background.person(picture, near)
        outline = outline_of(mask)
        near = outline.centre if outline else None
        looks.append(model.look(outline.points[None])[0] if outline else 0 * model.looks[0])
        places.append([*outline.centre, outline.radius] if outline else [0.0] * 3)
        cut.append(np.count_nonzero(mask[[0, -1]]) + np.count_nonzero(mask[:, [0, -1]]))
    radii = np.array(places)[:, 2]
    if not radii.any():
        remedy = "Give masks, or footage of someone who moves before a fixed camera"
        raise InputError(None, "no person stands out from the background", remedy)
    found = radii > _SCRAP * np.median(radii[radii > 0])
    whole = found & (np.array(cut) < _CUT * radii)
    # Masks may come cropped to the person.
    return Seen(np.array(looks), np.array(places), whole if whole.mean() > 0.1 else found)


def motion_of(seen: Seen, model: SilhouetteModel, times: Floats, frame_rate: float) -> Followed:
    """For pictures at `times` (T,) in s. Gaps are bridged, and the first and last pose held."""
    parts = [follow(model, seen.looks[a:b], frame_rate) for a, b in runs(seen.found)]
    answers, gaps = (np.concatenate(column) for column in zip(*parts, strict=True))
    headings, known = headings_of(answers), times[seen.found]
    even = np.arange(round(times[-1] * frame_rate) + 1) / frame_rate
    states = interpolate(even, known, answers[:, STATE])
    states[(even < known[0] - 0.5 / frame_rate) | (even > known[-1] + 0.5 / frame_rate), -2:] = 0

    joints = forward(travelling(answers[:, STATE], headings, frame_rate)).positions
    elevations, nearness = smooth(answers[:, EYE], 0.5 * frame_rate).T
    eyes = eyes_at(elevations, 1 / np.clip(nearness, 1 / DISTANCES[1], 1 / DISTANCES[0]))
    flat = np.array([in_view(at - at[HIPS], e)[:, :2] for at, e in zip(joints, eyes, strict=True)])
    hips, places = answers[:, None, HIPS_AT], seen.places[seen.found, None]
    pixels = np.full((len(times), *flat.shape[1:]), np.nan)
    in_radii = hips[..., :2] + np.exp(hips[..., 2:]) * flat
    pixels[seen.found] = places[..., :2] + places[..., 2:] * in_radii - 0.5
    turned = np.interp(even, known, headings)
    summed = travelling(states, turned, frame_rate).translations[:, HIPS, 0]
    scales = smooth(places[:, 0, 2] * np.exp(hips[:, 0, 2]), 0.3 * frame_rate)  # px a metre
    seen_across = np.r_[0, np.cumsum(np.diff(pixels[seen.found, HIPS, 0]) / scales[1:])]
    states[:, -2:] *= _pace(np.interp(known, even, summed), seen_across)
    motion = travelling(states, turned, frame_rate)
    return Followed(motion, pixels, float(np.median(gaps)))


def _pace(summed: Floats, seen: Floats) -> float:
    """What to multiply the speeds that go with the poses by, which are the training takes' own.

    Both (N,) are m across the picture. If they do not agree in kind, the camera follows.
    """
    if min(np.ptp(summed), np.ptp(seen)) < 0.6 or np.corrcoef(summed, seen)[0, 1] < 0.95:
        return 1.0
    gain = float(seen.std() / summed.std())
    return gain if 0.55 < gain < 1.8 else 1.0
