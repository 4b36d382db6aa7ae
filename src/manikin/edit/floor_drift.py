"""A floor that creeps up or down under a take, as an inertial suit's or a pose estimator's does."""

import numpy as np

from manikin.core.arrays import Bools, Floats, length
from manikin.core.banded import TimeFit
from manikin.core.signals import runs, smooth
from manikin.edit.bearing import Bearing
from manikin.edit.levelling import SLIGHTEST_TILT

_SCATTER = 0.045  # m between two footholds on one floor, at most
_FASTEST_CREEP = 0.03  # m/s, apart from travel
_RAMP_LENGTHS = 1.5, 5.0  # m, over which a slope is judged
_KNOT = 0.1  # s
_STIFFNESS = 0.8  # s, over which a drift keeps its rate


def floor_drift(bearing: Bearing) -> Floats:
    """(T,) m, the floor's height less that at the start. Steps and ramps are no part of it."""
    rate, size, holds = bearing.motion.frame_rate, bearing.size, bearing.footholds()
    count = len(bearing.motion)
    if len(holds) < 3:
        return np.zeros(count)
    times, heights = holds.frames / rate, holds.points[:, 1]
    path = smooth(bearing.hips[:, ::2], 0.15 * rate)
    way = np.interp(
        holds.frames, np.arange(count), np.r_[0, length(np.diff(path, axis=0)).cumsum()]
    )
    creep = np.maximum(
        np.tan(SLIGHTEST_TILT) * np.diff(way), _FASTEST_CREEP * np.minimum(np.diff(times), 1)
    )
    steps = np.abs(np.diff(heights)) > _SCATTER * size + creep
    ramps = _ramps(way, times, heights - np.r_[0, np.cumsum(np.diff(heights) * steps)], size)
    real = steps | ramps
    level = _on_the_floor(heights, real, _SCATTER * size)
    if level.sum() < 3 or (ramps.any() and np.diff(way) @ real > 0.4 * np.ptp(way)):
        return np.zeros(count)  # on a hillside, no floor shows a drift
    clock, (first, last) = np.arange(count) / rate, np.flatnonzero(level)[[0, -1]]
    known = np.clip(clock, times[first] - 0.5 * level[0], times[last] + 0.5 * level[-1])
    drift = _spline(times[level], heights[level], known)
    misses = np.abs(np.interp(times, clock, drift) - heights)[level]
    if np.quantile(misses, 0.85) > 0.6 * _SCATTER * size:  # rough ground, which is no drift
        return np.zeros(count)
    # Where the take begins or ends off the floor, a clear drift goes on at its usual rate.
    usual = _usual_rate(times, heights, real)
    drift += usual * (abs(usual) > 0.3 * _FASTEST_CREEP) * (clock - known)
    return np.asarray(drift - drift[0])


def _on_the_floor(heights: Floats, real: Bools, tolerance: float) -> Bools:
    """(N,): the footholds on the level that most are on. The `real` (N - 1,) strides leave one."""
    stretches = [slice(start, stop + 1) for start, stop in runs(~real)]
    floor, levels = np.zeros(len(heights), bool), np.r_[0, np.cumsum(np.diff(heights) * real)]
    if not stretches:
        return floor
    longest = int(np.argmax([stretch.stop - stretch.start for stretch in stretches]))
    floor[stretches[longest]] = True
    # The floor is regained at the height where it was left, or by as many steps down as up.
    for order, near, far in (stretches[longest:], 0, -1), (stretches[longest::-1], -1, 0):
        left = order[0]
        for stretch in order[1:]:
            if min(abs(v[stretch][near] - v[left][far]) for v in (heights, levels)) < tolerance:
                floor[stretch], left = True, stretch
    return floor


def _ramps(way: Floats, times: Floats, heights: Floats, size: float) -> Bools:
    """(N - 1,): which strides lie in a stretch that climbs or falls faster than a floor drifts."""
    sloped = np.zeros(len(way) - 1, bool)
    for longest in _RAMP_LENGTHS:
        span = min(longest * size, 0.95 * way[-1])
        for first, last in enumerate(np.searchsorted(way, way + span).tolist()):
            if span > 0.5 * size and last < len(way):
                along = way[first : last + 1] - way[first : last + 1].mean()
                rise = span * abs(along @ heights[first : last + 1] / (along @ along))
                chance = _SCATTER * size * (span < 0.9 * way[-1] and longest < _RAMP_LENGTHS[-1])
                creep = _FASTEST_CREEP * (times[last] - times[first])
                sloped[first:last] |= rise > max(np.tan(SLIGHTEST_TILT) * span + chance, creep)
    return sloped


def _usual_rate(times: Floats, heights: Floats, real: Floats) -> float:
    """m/s: the one slope that fits all stretches between steps, shrunk if they are short."""
    stretch = np.r_[0, np.cumsum(real)]
    away = times - (np.bincount(stretch, times) / np.bincount(stretch))[stretch]
    return float(away @ heights / (away @ away + 10))


def _spline(times: Floats, heights: Floats, at: Floats) -> Floats:
    """A smoothing spline through `heights`, which goes on straight beyond them."""
    knots = _KNOT * np.arange(int(max(at[-1], times[-1]) / _KNOT) + 3)
    nearest = np.rint(times / _KNOT).astype(int)
    counts = np.bincount(nearest, minlength=len(knots))
    fit = TimeFit(len(knots), 1)
    means = np.bincount(nearest, heights, len(knots)) / np.maximum(counts, 1)
    fit.add([(0, 0, 1.0)], means, np.sqrt(counts * len(knots) / len(times)))
    fit.add([(0, 0, 1.0), (1, 0, -2.0), (2, 0, 1.0)], 0.0, (_STIFFNESS / _KNOT) ** 2)
    fit.add([(0, 0, -1.0), (1, 0, 1.0)], 0.0, 0.1)
    return np.interp(at, knots, fit.solve()[:, 0])
