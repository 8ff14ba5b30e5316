"""Refuse work that cannot fit in memory before it starts, rather than when it is nearly done."""

import math

import joblib
import psutil

# Bytes for each pair of images: the kernels that all folds share, and one running fold's copies and factors.
_SHARED, _FOLD = 56, 64


def folds_that_fit(images: int, n_jobs: int) -> int:
    """How many of joblib's ``n_jobs`` can each hold one fold of a kernel method on this many images."""
    free = psutil.virtual_memory().available
    if (fitting := (free // images**2 - _SHARED) // _FOLD) < 1:
        raise ValueError(
            f"Cross-validating {images:,} images with a kernel method needs about "
            f"{(_SHARED + _FOLD) * images**2 / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are free. "
            f"That is enough for {math.isqrt(free // (_SHARED + _FOLD)):,} images: use a part, faces[rows]."
        )
    return n_jobs if fitting >= joblib.effective_n_jobs(n_jobs) else fitting
