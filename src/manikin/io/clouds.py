"""Points that a scanner did not see, which depth cameras store as rows of NaN."""

import numpy as np

from manikin.core.arrays import Bools, Floats, Ints


def seen_points(vertices: Floats, faces: Ints) -> tuple[Bools, Ints]:
    """Which vertices to keep, and the faces in their new numbers.

    A blank vertex that a face uses is damage, and is kept for the caller to refuse.
    """
    kept = np.asarray(np.isfinite(vertices).all(axis=1))
    if kept.all() or (faces.size and not 0 <= faces.min() <= faces.max() < len(kept)):
        return np.ones(len(kept), bool), faces
    kept[faces] = True
    return kept, (np.cumsum(kept) - 1)[faces]
