"""A depth-buffer rasterizer.

Corners are snapped to 1/64 pixel and coverage is decided in integers. Two triangles therefore agree exactly
on their common edge: no cracks open between them, and every machine fills the same pixels.
"""

import numpy as np
from numba import njit

_BITS = 6
_PIXEL = 1 << _BITS


@njit(cache=True, nogil=True, error_model="numpy")
def rasterize(
    points: np.ndarray, triangles: np.ndarray, depth: np.ndarray, owner: np.ndarray, weights: np.ndarray
) -> None:
    """Find the nearest front-facing triangle at each pixel centre.

    ``points`` is (3, vertices): column, row, and a depth that grows toward the viewer. Fills ``depth``
    (size, size), ``owner`` (the triangle's number, or -1) and ``weights`` (size, size, 2), the barycentric
    weights of the owner's second and third corners.
    """
    size = len(depth)
    for row in range(size):
        for column in range(size):
            depth[row, column], owner[row, column] = -np.inf, -1
    x, y, z = np.empty(points.shape[1], np.int32), np.empty(points.shape[1], np.int32), points[2]
    for vertex in range(len(z)):
        x[vertex], y[vertex] = np.rint(points[0, vertex] * _PIXEL), np.rint(points[1, vertex] * _PIXEL)

    # Most triangles face away or fall between pixel centres. Sifting them without a branch is much quicker.
    drawn, count = np.empty(len(triangles), np.uint32), 0
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        front = (y[b] - y[a]) * (x[c] - x[a]) > (x[b] - x[a]) * (y[c] - y[a])
        wide = (min(x[a], x[b], x[c]) - 1) >> _BITS < max(x[a], x[b], x[c]) >> _BITS
        tall = (min(y[a], y[b], y[c]) - 1) >> _BITS < max(y[a], y[b], y[c]) >> _BITS
        drawn[count] = triangle
        count += front & wide & tall

    for index in range(count):
        triangle = drawn[index]
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        bx, by, cx, cy = x[b] - x[a], y[b] - y[a], x[c] - x[a], y[c] - y[a]
        area = by * cx - bx * cy
        per_area = 1 / area
        left = max((min(x[a], x[b], x[c]) + _PIXEL - 1) >> _BITS, 0)
        top = max((min(y[a], y[b], y[c]) + _PIXEL - 1) >> _BITS, 0)
        right = min(max(x[a], x[b], x[c]) >> _BITS, size - 1)
        bottom = min(max(y[a], y[b], y[c]) >> _BITS, size - 1)
        for row in range(top, bottom + 1):
            for column in range(left, right + 1):
                dx, dy = column * _PIXEL - x[a], row * _PIXEL - y[a]
                to_b, to_c = dy * cx - dx * cy, dx * by - dy * bx
                if (to_b | to_c | (area - to_b - to_c)) >= 0:  # no weight is negative
                    wb, wc = to_b * per_area, to_c * per_area
                    here = z[a] + wb * (z[b] - z[a]) + wc * (z[c] - z[a])
                    if here > depth[row, column]:
                        depth[row, column], owner[row, column] = here, triangle
                        weights[row, column, 0], weights[row, column, 1] = wb, wc


@njit(cache=True, nogil=True)
def shade(
    owner: np.ndarray,
    weights: np.ndarray,
    triangles: np.ndarray,
    light: np.ndarray,
    texels: np.ndarray,
    texture: np.ndarray,
    image: np.ndarray,
) -> None:
    """Where a triangle covers ``image``, write its vertices' ``light`` times the texture.

    ``texels`` (triangles, 3, 2) is each corner's column and row in ``texture``, short of its last ones.
    """
    for row in range(len(owner)):
        for column in range(len(owner)):
            triangle = owner[row, column]
            if triangle >= 0:
                wb, wc = weights[row, column, 0], weights[row, column, 1]
                brightness = u = v = 0.0
                for corner in range(3):
                    weight = (1 - wb - wc, wb, wc)[corner]
                    brightness += weight * light[triangles[triangle, corner]]
                    u += weight * texels[triangle, corner, 0]
                    v += weight * texels[triangle, corner, 1]
                i, j = int(v), int(u)
                upper = texture[i, j] + (u - j) * (texture[i, j + 1] - texture[i, j])
                lower = texture[i + 1, j] + (u - j) * (texture[i + 1, j + 1] - texture[i + 1, j])
                image[row, column] = brightness * (upper + (v - i) * (lower - upper))


@njit(cache=True, nogil=True)
def unhidden(points: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Which of the (3, n) points have no surface in front of them, at their nearest pixel."""
    seen = np.empty(points.shape[1], np.bool_)
    for point in range(len(seen)):
        column = min(max(int(points[0, point] + 0.5), 0), len(depth) - 1)
        row = min(max(int(points[1, point] + 0.5), 0), len(depth) - 1)
        seen[point] = points[2, point] >= depth[row, column]
    return seen


class Canvas:
    """The buffers of one square image, reused from view to view."""

    def __init__(self, size: int) -> None:
        self.depth = np.empty((size, size))
        self.owner = np.empty((size, size), np.int32)
        self.weights = np.empty((size, size, 2))

    def draw(self, points: np.ndarray, triangles: np.ndarray) -> None:
        rasterize(points, triangles, self.depth, self.owner, self.weights)
