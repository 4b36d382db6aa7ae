"""Virtual humans with true shape and true motion.

The names in `__all__` are the public interface; the subpackages are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from manikin.audit.findings import Quality
    from manikin.body.flesh.deformer import Deformer
    from manikin.body.flesh.examples import Examples
    from manikin.body.flesh.layered import Layered
    from manikin.body.make import make_body, random_bodies
    from manikin.body.masses import segment_masses
    from manikin.body.measure import measure
    from manikin.core.body import Body
    from manikin.core.errors import InputError
    from manikin.core.markers import Markers
    from manikin.core.mesh import Mesh
    from manikin.core.motion import Motion
    from manikin.core.skeleton import Skeleton
    from manikin.kinematics.forward import forward
    from manikin.scan.morph import morph
    from manikin.scan.shape_space import ShapeSpace, read_space
    from manikin.workflows.analysis import analyze
    from manikin.workflows.animating import animate
    from manikin.workflows.auditing import check
    from manikin.workflows.batch.batching import batch
    from manikin.workflows.bodies import match_capture, measure_file, morph_files
    from manikin.workflows.catching import catch
    from manikin.workflows.checking import check_library
    from manikin.workflows.comparing import compare
    from manikin.workflows.composing import cut, join, loop, mirror, resample, retime
    from manikin.workflows.constraining import carry, jump, look, reach, solve_poses
    from manikin.workflows.controlling import Controller
    from manikin.workflows.converting import convert
    from manikin.workflows.crowds import simulate_crowd
    from manikin.workflows.deformation import learn_deformation
    from manikin.workflows.demonstrating import demo
    from manikin.workflows.describing import info
    from manikin.workflows.detail import write_levels
    from manikin.workflows.duelling import duel
    from manikin.workflows.finding import find_clips
    from manikin.workflows.front_door import load, save
    from manikin.workflows.keyframing import keyframe
    from manikin.workflows.layering import layer
    from manikin.workflows.libraries import build_library
    from manikin.workflows.loading import load_body, load_capture
    from manikin.workflows.muscles import estimate_muscles, learn_muscles, reach_by_muscles
    from manikin.workflows.options import CaptureOptions
    from manikin.workflows.photos import body_from_photos
    from manikin.workflows.prediction import predict_gait
    from manikin.workflows.running import run
    from manikin.workflows.scans import clean_mesh, fit_body, register_mesh
    from manikin.workflows.seeing import render_file
    from manikin.workflows.segmenting import segment_capture
    from manikin.workflows.silhouettes import learn_silhouettes
    from manikin.workflows.solving import solve
    from manikin.workflows.spaces import learn_space
    from manikin.workflows.styling import blend, emote, style
    from manikin.workflows.tracking import track_video
    from manikin.workflows.viewer.viewing import view

__all__ = [
    "Body",
    "CaptureOptions",
    "Controller",
    "Deformer",
    "Examples",
    "InputError",
    "Layered",
    "Markers",
    "Mesh",
    "Motion",
    "Quality",
    "ShapeSpace",
    "Skeleton",
    "analyze",
    "animate",
    "batch",
    "blend",
    "body_from_photos",
    "build_library",
    "carry",
    "catch",
    "check",
    "check_library",
    "clean_mesh",
    "compare",
    "convert",
    "cut",
    "demo",
    "duel",
    "emote",
    "estimate_muscles",
    "find_clips",
    "fit_body",
    "forward",
    "info",
    "join",
    "jump",
    "keyframe",
    "layer",
    "learn_deformation",
    "learn_muscles",
    "learn_silhouettes",
    "learn_space",
    "load",
    "load_body",
    "load_capture",
    "look",
    "loop",
    "make_body",
    "match_capture",
    "measure",
    "measure_file",
    "mirror",
    "morph",
    "morph_files",
    "predict_gait",
    "random_bodies",
    "reach",
    "reach_by_muscles",
    "read_space",
    "register_mesh",
    "render_file",
    "resample",
    "retime",
    "run",
    "save",
    "segment_capture",
    "segment_masses",
    "simulate_crowd",
    "solve",
    "solve_poses",
    "style",
    "track_video",
    "view",
    "write_levels",
]

# Loaded on first use, so that a command imports only what it runs.
_HOMES = {
    "audit.findings": ["Quality"],
    "body.flesh.deformer": ["Deformer"],
    "body.flesh.examples": ["Examples"],
    "body.flesh.layered": ["Layered"],
    "body.make": ["make_body", "random_bodies"],
    "body.masses": ["segment_masses"],
    "body.measure": ["measure"],
    "core.body": ["Body"],
    "core.errors": ["InputError"],
    "core.markers": ["Markers"],
    "core.mesh": ["Mesh"],
    "core.motion": ["Motion"],
    "core.skeleton": ["Skeleton"],
    "kinematics.forward": ["forward"],
    "scan.morph": ["morph"],
    "scan.shape_space": ["ShapeSpace", "read_space"],
    "workflows.analysis": ["analyze"],
    "workflows.animating": ["animate"],
    "workflows.auditing": ["check"],
    "workflows.batch.batching": ["batch"],
    "workflows.bodies": ["match_capture", "measure_file", "morph_files"],
    "workflows.catching": ["catch"],
    "workflows.checking": ["check_library"],
    "workflows.comparing": ["compare"],
    "workflows.composing": ["cut", "join", "loop", "mirror", "resample", "retime"],
    "workflows.constraining": ["carry", "jump", "look", "reach", "solve_poses"],
    "workflows.controlling": ["Controller"],
    "workflows.converting": ["convert"],
    "workflows.crowds": ["simulate_crowd"],
    "workflows.deformation": ["learn_deformation"],
    "workflows.demonstrating": ["demo"],
    "workflows.describing": ["info"],
    "workflows.detail": ["write_levels"],
    "workflows.duelling": ["duel"],
    "workflows.finding": ["find_clips"],
    "workflows.front_door": ["load", "save"],
    "workflows.keyframing": ["keyframe"],
    "workflows.layering": ["layer"],
    "workflows.libraries": ["build_library"],
    "workflows.loading": ["load_body", "load_capture"],
    "workflows.muscles": ["estimate_muscles", "learn_muscles", "reach_by_muscles"],
    "workflows.options": ["CaptureOptions"],
    "workflows.photos": ["body_from_photos"],
    "workflows.prediction": ["predict_gait"],
    "workflows.running": ["run"],
    "workflows.scans": ["clean_mesh", "fit_body", "register_mesh"],
    "workflows.seeing": ["render_file"],
    "workflows.segmenting": ["segment_capture"],
    "workflows.silhouettes": ["learn_silhouettes"],
    "workflows.solving": ["solve"],
    "workflows.spaces": ["learn_space"],
    "workflows.styling": ["blend", "emote", "style"],
    "workflows.tracking": ["track_video"],
    "workflows.viewer.viewing": ["view"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            from manikin.io.jobs import as_job

            # Kept, so that a name is always the same object.
            globals()[name] = as_job(getattr(import_module(f"manikin.{module}"), name))
            return globals()[name]
    raise AttributeError(f"module 'manikin' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
