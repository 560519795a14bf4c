"""The thin-plate spline (Bookstein, 1989), and warping an image with it. Points are `(x, y)`."""

import cv2
import numpy as np

from studio.faces.shape import spread

# Closed lips put landmarks on top of each other, which would make the exact system singular.
RIDGE = 1e-3
_SHARP_BEND = 3.0  # A second difference, in pixels. Interpolation errs by up to about a quarter of it.
_BLOCK = (
    120_000  # This many kernel values are computed at a time, so that they stay in the processor's cache.
)


def _kernel(squared_distance: np.ndarray) -> np.ndarray:
    """r^2 log r^2, which is twice the usual kernel and needs no square root."""
    kernel = np.add(squared_distance, 1e-30, order="C")
    cv2.log(row := kernel.reshape(1, -1), row)  # Without AVX-512, NumPy's takes three times as long.
    return np.multiply(kernel, squared_distance, out=kernel)


class ThinPlateSpline:
    """The smoothest function of the plane that takes `values` `(K, C)` at `points` `(K, 2)`."""

    def __init__(self, points: np.ndarray, values: np.ndarray) -> None:
        self.origin, self.scale = points.mean(axis=0), spread(points)
        self.knots = (points - self.origin) / self.scale
        count = len(points)
        system = np.zeros((count + 3, count + 3))
        system[:count] = self._basis(points)
        system[count:, :count] = system[:count, count:].T
        system[:count, :count] += RIDGE * np.eye(count)
        self.weights = np.linalg.solve(system, np.vstack([values, np.zeros((3, values.shape[1]))]))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self._basis(points) @ self.weights

    def at_many(self, points: np.ndarray) -> np.ndarray:
        """Like a call, but several times as fast, in `float32`."""
        x, y = ((points - self.origin) / self.scale).astype(np.float32).T
        weights, knots = self.weights.astype(np.float32), self.knots.astype(np.float32)
        # |p - k|^2 = |k|^2 - 2 p.k + |p|^2, written as one product.
        terms = np.column_stack([np.ones_like(x), x, y, x * x + y * y])
        factors = np.vstack([np.square(knots).sum(axis=1), -2 * knots.T, np.ones_like(knots[:, 0])])
        values, count = terms[:, :3] @ weights[-3:], _BLOCK // len(knots)
        for block in (slice(start, start + count) for start in range(0, len(points), count)):
            values[block] += _kernel(np.abs(terms[block] @ factors)) @ weights[:-3]
        return values

    def on_grid(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """The values at every `(x, y)`, as `float32` of shape `(len(ys), len(xs), C)`."""
        xs, ys = (xs - self.origin[0]) / self.scale, (ys - self.origin[1]) / self.scale
        constant, per_x, per_y = self.weights[-3:]
        values = (constant + xs[:, None] * per_x + ys[:, None, None] * per_y).astype(np.float32)
        across = np.square(xs[:, None] - self.knots[:, 0], dtype=np.float32)
        down = np.square(ys[:, None, None] - self.knots[:, 1], dtype=np.float32)
        bending = self.weights[:-3].astype(np.float32)
        rows = max(1, _BLOCK // across.size)
        for top in range(0, len(ys), rows):
            values[top : top + rows] += _kernel(down[top : top + rows] + across) @ bending
        return values

    def _basis(self, points: np.ndarray) -> np.ndarray:
        points = (points - self.origin) / self.scale
        squared = np.square(points[:, None] - self.knots).sum(axis=2)
        return np.column_stack([_kernel(squared), np.ones(len(points)), points])


def backward_spline(source: np.ndarray, target: np.ndarray) -> ThinPlateSpline:
    """For each place in the output, the offset to the place in the input that it shows."""
    return ThinPlateSpline(target, source - target)


def offset_field(spline: ThinPlateSpline, left: int, top: int, width: int, height: int) -> np.ndarray:
    """The spline at every pixel of a box, `(height, width, 2)`, interpolated from a coarser grid."""
    step = int(np.clip(spline.scale / 24, 1, 4))
    # One extra node on each side, and nodes at the centres of the cells, as `cv2.resize` expects them.
    xs, ys = (
        start + (np.arange(-1, length // step + 2) + 0.5) * step - 0.5
        for start, length in ((left, width), (top, height))
    )
    coarse = spline.on_grid(xs, ys)
    fine = cv2.resize(coarse, None, fx=step, fy=step, interpolation=cv2.INTER_LINEAR)
    for row, column in _sharp_bends(coarse) if step > 1 else ():
        x, y = (column - 1) * step, (row - 1) * step
        around = np.arange(3 * step)
        fine[y : y + 3 * step, x : x + 3 * step] = spline.on_grid(
            left - step + x + around, top - step + y + around
        )
    return fine[step : step + height, step : step + width]


def _sharp_bends(nodes: np.ndarray) -> np.ndarray:
    """The inner nodes around which straight lines would stray from the spline, as between closing lips."""
    bends = np.abs(cv2.Sobel(nodes, -1, 2, 0, ksize=1)) + np.abs(cv2.Sobel(nodes, -1, 0, 2, ksize=1))
    return np.argwhere(np.maximum(bends[..., 0], bends[..., 1])[1:-1, 1:-1] > _SHARP_BEND) + 1


def sample(
    image: np.ndarray, offsets: np.ndarray, left: int = 0, top: int = 0, interpolation: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """The box whose corner is `(left, top)`, with each pixel taken from its own place plus its offset."""
    height, width = offsets.shape[:2]
    xs = offsets[..., 0] + np.arange(left, left + width, dtype=np.float32)
    ys = offsets[..., 1] + np.arange(top, top + height, dtype=np.float32)[:, None]
    return cv2.remap(image, xs, ys, interpolation, borderMode=cv2.BORDER_REPLICATE)


def warp(image: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The whole image, bent so that what was at `source` is at `target`."""
    return sample(image, offset_field(backward_spline(source, target), 0, 0, *image.shape[1::-1]))
