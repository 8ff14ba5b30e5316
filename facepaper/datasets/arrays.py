"""Bring a user's arrays to the form that ``Faces`` holds. Every subset passes here, so it is all quick."""

from typing import Any

import numpy as np
import pandas as pd

_NOT_UNIT = 8  # noise or sharpening may take grey values past 1, but not this far


def grey_images(images: Any) -> np.ndarray:
    """(n, height, width) in [0, 1], from floats or from 8-bit or 16-bit levels, in an array or a list."""
    if not isinstance(images, np.ndarray) or images.dtype == object:
        each = [grey_images(np.asarray(image)[np.newaxis]) for image in images]
        if len({np.shape(image) for image in each}) != 1:
            raise ValueError("images must all have one size. fp.load_photos brings photo files to one.")
        return np.concatenate(each)
    if images.ndim != 3:
        raise ValueError(
            f"images must have shape (n, height, width), not {images.shape}. "
            "skimage.color.rgb2gray makes colour images grey."
        )
    if images.dtype == np.uint8:
        return np.divide(images, 255, dtype=np.float32)
    step = max(1, min(images.shape[1:]) // 12)
    tops = images[:, step // 2 :: step, step // 2 :: step].max(axis=(1, 2), initial=0)
    if not (levels := tops > _NOT_UNIT).any():
        return images if images.dtype.kind == "f" else images.astype(np.float32)
    if (unit := (tops > 0) & (tops <= 1)).any() and images.dtype.kind == "f":
        raise ValueError(
            f"Some images run from 0 to 1 (row {unit.argmax()}) and others to {tops.max():.0f} "
            f"(row {tops.argmax()}). Divide those {levels.sum()} by 255."
        )
    return np.divide(images, 255 if tops.max() < 512 else 65535, dtype=np.float32)


def as_labels(labels: Any) -> pd.DataFrame:
    """A table whose rows are numbered from 0, from a table, a dict, a Series or a list."""
    if not isinstance(labels, pd.DataFrame):
        single = not isinstance(labels, dict) and np.ndim(labels) == 1
        name = getattr(labels, "name", None) or "label"
        labels = pd.DataFrame({name: labels} if single else labels)
    if not all(isinstance(column, str) for column in labels):
        labels = labels.rename(columns=str)
    if not labels.columns.is_unique:
        raise ValueError(f"labels has two columns called {labels.columns[labels.columns.duplicated()][0]!r}.")
    return labels if labels.index.equals(pd.RangeIndex(len(labels))) else labels.reset_index(drop=True)


def check_points(landmarks: np.ndarray, dense: np.ndarray | None, images: np.ndarray | None) -> None:
    """Refuse landmarks of the wrong shape, or given as fractions of the image."""
    if landmarks.ndim != 3 or landmarks.shape[2] != 2:
        raise ValueError(f"landmarks must have shape (n, points, 2), not {landmarks.shape}.")
    if dense is not None and dense.shape[1:] != (68, 2):
        raise ValueError(f"dense_landmarks must have shape (n, 68, 2), not {dense.shape}.")
    if images is None or min(images.shape[1:]) < 16:
        return
    for points in (landmarks, dense):
        if points is not None and points.size:
            reach = np.abs(points).max(axis=(1, 2))
            if (fractions := (reach > 0) & (reach <= 1.5)).any():
                raise ValueError(
                    f"The landmarks of row {fractions.argmax()} lie between 0 and 1, but must be in pixels. "
                    f"Multiply them by the images' width and height, {images.shape[:0:-1]}."
                )
