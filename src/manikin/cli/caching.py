"""A place for compiled kernels, for a user who can write neither the install nor a home."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def somewhere_to_cache() -> Iterator[None]:
    """numba tries the install, then the user's cache, and will not compile if both refuse."""
    if "NUMBA_CACHE_DIR" in os.environ or _can_make(Path(__file__).parent) or _has_user_cache():
        yield
        return
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="manikin-") as folder:
        os.environ["NUMBA_CACHE_DIR"] = folder
        try:
            yield
        finally:
            del os.environ["NUMBA_CACHE_DIR"]


def _has_user_cache() -> bool:
    from manikin.io.files import user_cache

    return _can_make(user_cache().parent)


def _can_make(folder: Path) -> bool:
    """Whether it, or the nearest folder above it that exists, can be written."""
    above = (path for path in (folder, *folder.absolute().parents) if os.access(path, os.F_OK))
    return os.access(next(above), os.W_OK | os.X_OK)
