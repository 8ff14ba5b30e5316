"""Folders of rendered faces, for the checks that look at the pixels."""

import functools

import numpy as np
import pytest
from photo_folders import write_pts
from PIL import Image

import facepaper as fp


@functools.cache
def everyone():
    return fp.load_faces("rendered")


def few():
    """3 people x 3 expressions x 3 takes."""
    labels = everyone().labels
    return everyone()[(labels["person"] <= "P03") & labels["expression"].isin(["anger", "fear", "happiness"])]


def picture(faces, row):
    return Image.fromarray(np.rint(255 * faces.images[row]).astype(np.uint8))


def write(
    folder, name="{p}/{e}/{i}.png", faces=None, change=lambda image, points: (image, points), **options
):
    """``name`` is a format or a function of the row i, the person p and the expression e."""
    faces, names = few() if faces is None else faces, []
    for i, (p, e) in enumerate(faces.labels.to_numpy()):
        names.append(name(i, p, e) if callable(name) else name.format(i=i, p=p, e=e))
        image, points = change(picture(faces, i), faces.dense_landmarks[i].copy())
        write_pts((folder / names[-1]).with_suffix(".pts"), points)
        image.save(folder / names[-1], **options)
    return names


def labels_by_file(faces):
    return dict(zip(faces.files, map(tuple, faces.labels.to_numpy()), strict=True))


def true_labels(names):
    return dict(zip(names, map(tuple, few().labels.to_numpy()), strict=True))


def refusal(source, **options):
    with pytest.raises(ValueError) as error:
        fp.load_faces(source, **options)
    return str(error.value)
