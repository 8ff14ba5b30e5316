"""Light a head and photograph it through an orthographic, 8-bit camera.

The arithmetic is float64 until the pixels are rounded, so rounding errors almost never change a grey level.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from facepaper.rendering.head import Head
from facepaper.rendering.head_model import EYE_DISTANCE, head_model, vertex_normals
from facepaper.rendering.paint import TEXELS_PER_UNIT, corner_texels
from facepaper.rendering.raster import Canvas, shade, unhidden

MAX_SIZE = 2048
_PIVOT = np.array([0, -0.15, -0.55])  # the head turns about this point
_BACKDROP = 0.62
_FIELD = 3.0  # the width of view that holds a head in any pose


class Light(NamedTuple):
    """One soft lamp and the room's own light, fixed to the camera."""

    azimuth: float = 0
    """Degrees toward image-left, like yaw."""
    elevation: float = 20
    lamp: float = 0.75
    room: float = 0.35


def rotations(poses: np.ndarray) -> np.ndarray:
    """(n, 3, 3) matrices from (n, 3) yaw, pitch and roll in degrees.

    Positive yaw faces image-left, positive pitch is up and positive roll is anticlockwise in the image.
    """
    return Rotation.from_euler("YXZ", np.multiply(poses, (-1, -1, 1)), degrees=True).as_matrix()


def _lamp_frames(count: int = 40) -> np.ndarray:
    """Rotations that look at the head from a spiral of directions, even over all but the back of a sphere."""
    tilt = np.arccos(1 - 1.5 * (np.arange(count) + 0.5) / count)
    turn = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return Rotation.from_euler("zy", np.column_stack([turn, tilt])).as_matrix()


_FRAMES = _lamp_frames()
_DIRECTIONS = _FRAMES[:, 2]


class _Sitter:
    """A head, with what all its views share: how much light from each direction reaches each vertex."""

    def __init__(self, head: Head, scale: float) -> None:
        self.looks, self.triangles = head.looks, head_model().triangles
        self.texture = gaussian_filter(head.looks.texture, 0.4 * TEXELS_PER_UNIT / scale)  # against aliasing
        self.normals = vertex_normals(head.vertices).T.copy()
        self.vertices = np.vstack([(head.vertices - _PIVOT).T, np.ones(len(head.vertices))])  # (4, vertices)
        # A surface would hide itself in a depth buffer, so visibility is tested just off it.
        self.lifted = self.vertices.copy()
        self.lifted[:3] += 0.03 * self.normals
        canvas = Canvas(80)
        self.transfer = (_DIRECTIONS @ self.normals).clip(0)  # (directions, vertices)
        for frame, reaching in zip(_FRAMES, self.transfer, strict=True):
            view = _view(frame, 80, 80 / _FIELD)
            canvas.draw(view @ self.vertices, self.triangles)
            reaching *= 0.25 + 0.75 * self.seen(view, canvas)  # light bounces into shadows

    def seen(
        self, view: np.ndarray, canvas: Canvas, vertices: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        points = view @ self.lifted[:, vertices]
        points[2] += 0.04
        return unhidden(points, canvas.depth)

    def expose(self, view: np.ndarray, light: Light, canvas: Canvas, image: np.ndarray) -> None:
        """Draw the head over ``image``, leaving its depth in ``canvas``."""
        rotation = view[:, :3] / np.linalg.norm(view[:, :3], axis=1, keepdims=True) * [[1], [-1], [1]]
        azimuth, elevation = np.radians(light[:2])
        across = np.cos(elevation)
        lamp = np.array([-across * np.sin(azimuth), np.sin(elevation), across * np.cos(azimuth)]) @ rotation
        beam = np.exp(7 * _DIRECTIONS @ lamp)
        brightness = (
            light.lamp * beam / (beam @ _DIRECTIONS @ lamp) + light.room * 3 / len(beam)
        ) @ self.transfer
        halfway = lamp + rotation[2]
        highlight = halfway / np.linalg.norm(halfway) @ self.normals
        for _ in range(5):
            highlight *= highlight  # Blinn's, to the power 32
        brightness *= self.looks.tint * (1 + self.looks.gloss * highlight)
        canvas.draw(view @ self.vertices, self.triangles)
        shade(canvas.owner, canvas.weights, self.triangles, brightness, corner_texels(), self.texture, image)


def _view(rotation: np.ndarray, size: int, scale: float, shift: np.ndarray | tuple = (0, 0)) -> np.ndarray:
    """(3, 4): from a point about the pivot to its column, row and depth. ``scale`` is in pixels a unit."""
    return np.column_stack([rotation * [[scale], [-scale], [1]], [*np.add(shift, (size - 1) / 2), 0]])


def render_poses(head: Head, poses: np.ndarray, size: int = 128) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Views of a head at (n, 3) angles of yaw, pitch and roll, as in ``rotations``, without noise.

    Returns float32 images (n, size, size) in 256 levels from 0 to 1, the exact landmarks (n, 68, 2) in
    dlib's order, hidden or not, and which of them are visible (n, 68). Threads can render side by side.
    """
    poses = np.asarray(poses, float)
    if poses.ndim != 2 or poses.shape[1] != 3 or not np.isfinite(poses).all():
        raise ValueError(
            f"poses must be finite yaw, pitch and roll of shape (n, 3); got shape {poses.shape}."
        )
    if not 16 <= size <= MAX_SIZE:
        raise ValueError(f"size must be from 16 to {MAX_SIZE} pixels, not {size}.")
    landmarks = head_model().landmarks
    sitter, canvas, image = _Sitter(head, size / _FIELD), Canvas(size), np.empty((size, size))
    images = np.empty((len(poses), size, size), np.float32)
    points, visible = np.empty((len(poses), 68, 2)), np.empty((len(poses), 68), bool)
    for index, rotation in enumerate(rotations(poses)):
        view = _view(rotation, size, size / _FIELD)
        image.fill(_BACKDROP)
        sitter.expose(view, Light(), canvas, image)
        images[index] = _levels(image) / np.float32(255)
        points[index] = (view[:2] @ sitter.vertices[:, landmarks]).T
        visible[index] = sitter.seen(view, canvas, landmarks)
    return images, points, visible


def portrait(
    head: Head,
    pose: np.ndarray | tuple = (0, 0, 0),
    light: Light = Light(),  # noqa: B008 (immutable)
    zoom: float = 1,
    shift: np.ndarray | tuple = (0, 0),
    noise: np.ndarray | float = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """An anti-aliased 256 px photograph framed like JAFFE's: eyes about 60 px apart, half-way down.

    ``shift`` is in pixels and ``noise`` in grey levels. Returns the uint8 image and its (68, 2) landmarks.
    """
    scale = 2 * zoom * 60 / EYE_DISTANCE  # drawn at twice the size, then averaged
    view = _view(rotations(np.array([pose]))[0], 512, scale, np.multiply(shift, 2) - (0, scale * _PIVOT[1]))
    sitter, image = _Sitter(head, scale), np.full((512, 512), _BACKDROP * (light.lamp + light.room) / 1.1)
    sitter.expose(view, light, Canvas(512), image)
    rows = image[::2] + image[1::2]
    points = (view[:2] @ sitter.vertices[:, head_model().landmarks]).T
    return _levels((rows[:, ::2] + rows[:, 1::2]) / 4 + noise / 255), (points - 0.5) / 2


def _levels(image: np.ndarray) -> np.ndarray:
    return (image * 255 + 0.5).clip(0, 255).astype(np.uint8)
