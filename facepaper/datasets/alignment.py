"""Turn faces upright and bring them to one size and place, each image on its own."""

from dataclasses import replace

import numpy as np
from PIL import Image

from facepaper.datasets.faces import Faces
from facepaper.datasets.framing import SIZE, frame_of_face


def align(faces: Faces) -> Faces:
    """Level the eyes, then frame the face as JAFFE's are on average.

    This needs dlib's 68 points. Faces without them come back as they are.
    """
    if faces.dense_landmarks is None:
        return faces
    # As complex numbers, turning and scaling are one multiplication: aligned = a * point + b.
    dense, sparse = (points @ [1, 1j] for points in (faces.dense_landmarks, faces.landmarks))
    eyes = dense[:, 42:48].mean(axis=1) - dense[:, 36:42].mean(axis=1)
    turn = np.abs(eyes) / eyes
    frames = [frame_of_face(points) for points in _pairs(turn[:, None] * dense)]
    a = turn * [frame.scale for frame in frames]
    b = np.array([frame.shift for frame in frames]) @ [1, 1j]
    dense, sparse = (_pairs(a[:, None] * z + b[:, None]).clip(0, SIZE - 1) for z in (dense, sparse))
    images = None if faces.images is None else np.array(list(map(_warp, faces.images, a, b)))
    return replace(faces, images=images, landmarks=sparse, dense_landmarks=dense)


def _pairs(z: np.ndarray) -> np.ndarray:
    return np.stack([z.real, z.imag], axis=-1)


def _warp(image: np.ndarray, a: complex, b: complex) -> np.ndarray:
    margin, half = SIZE // 4, 0.5 + 0.5j  # Pillow measures from a pixel's corner
    step, origin = 1 / a, (-half - b) / a + half + margin * (1 + 1j)
    matrix = (step.real, -step.imag, origin.real, step.imag, step.real, origin.imag)
    padded = Image.fromarray(np.pad(image.astype(np.float32), margin, "edge"))
    warped = padded.transform((SIZE, SIZE), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
    return np.asarray(warped).clip(0, 1)
