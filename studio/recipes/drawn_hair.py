"""Hair drawn strand by strand, so that each pixel's share of it is known exactly."""

import cv2
import numpy as np

from studio.editing.flow import direction, doubled_slopes
from studio.faces.masks import blurred, smoothstep

_POINTS = 48  # along a strand
_FINER = 2  # strands are drawn at this many times the picture's size


def clouds(side: int, cells: float, rng: np.random.Generator) -> np.ndarray:
    noise = rng.standard_normal((round(cells) + 1,) * 2, np.float32)
    return cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)


def between(low: float, high: float, rng: np.random.Generator) -> float:
    """A size, of which each doubling is as likely as any other."""
    return float(low * (high / low) ** rng.random())


def drawn_hair(mask: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The share of hair and its log shading, for a head whose hair roughly fills this square `mask`."""
    side, inside = len(mask), (mask > 0.5).astype(np.uint8)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3).clip(max=side) / side
    # One stretch of an outline is crisp, and the next thins out slowly.
    thinning = between(0.004, 0.035, rng) * np.exp(0.6 * clouds(side, 5, rng))
    core = 6 * smoothstep(depth / thinning, 0.2, 2.2) ** 2
    # Loose hair has no solid core, and the ground shows between its locks.
    loose = smoothstep(clouds(side, 7, rng) + rng.normal(-0.5, 0.7), 0, 0.8) * smoothstep(depth, 0.1, 0.05)
    core *= (1 - loose) ** 3
    angles, curl = _flow(mask, rng), between(0.01, 0.35, rng)
    length = between(0.02, 0.25, rng) if rng.random() < 0.5 else rng.uniform(0.1, 0.25)
    rooted = inside * (0.25 + np.exp(-depth / 0.03)) * np.exp(0.5 * clouds(side, 6, rng))
    edge = inside * np.exp(-depth / 0.02 + clouds(side, 5, rng))
    count = int(min(1500, 90 * inside.mean() / length + 20))
    layers = [
        _locks(rooted, angles, (count, 7), length, curl, rng.uniform(0.1, 0.4), rng),
        # Some locks hang as a fringe does, some leave the rest, and single hairs fly.
        _locks(
            edge,
            np.pi / 2 + 0.4 * clouds(side, 4, rng),
            (int(between(1, 16, rng)), 50),
            rng.uniform(0.06, 0.22),
            curl / 3,
            0.3,
            rng,
        ),
        _locks(edge, angles, (int(between(1, 24, rng)), 24), length, curl, 0.7, rng),
        _locks(edge, angles, (int(between(4, 150, rng)), 1), length, 0.06 + curl, 0.8, rng),
    ]
    weights = (
        between(0.25, 1.3, rng),
        between(0.1, 0.9, rng),
        between(0.25, 1.2, rng),
        between(0.2, 1.0, rng),
    )
    density, light = np.tensordot(np.array(weights, np.float32), layers, 1)
    share = cv2.resize(1 - np.exp(-density), (side, side), interpolation=cv2.INTER_AREA)
    shading = cv2.resize(light / (density + 0.15), (side, side), interpolation=cv2.INTER_AREA)
    return (1 - (1 - share) * np.exp(-core)).astype(np.float32), shading


def _flow(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The angle at which hair runs: along its outline, across it, or hanging."""
    side = len(mask)
    along = direction(blurred(doubled_slopes(blurred(mask, side / 40)), side / 20))
    turned = np.arctan2(along[..., 1], along[..., 0]) + between(0.1, 1.2, rng) * clouds(side, 4, rng)
    doubled = np.exp(2j * turned) - between(0.05, 2, rng)
    return np.angle(doubled) / 2


def _locks(
    rooted: np.ndarray,
    angles: np.ndarray,
    counts: tuple[int, int],
    length: float,
    curl: float,
    stray: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The density of so many locks of so many strands, and that times their log shading.

    `curl` is how far a lock turns with each step, and `stray` how far it leaves the flow, in radians.
    """
    side, (locks, strands) = len(rooted), counts
    chances = rooted.ravel().cumsum(dtype=float)
    rows, columns = np.divmod(np.searchsorted(chances, rng.random(locks) * chances[-1]), side)
    step = length * side / _POINTS * rng.uniform(0.3, 1.2, locks)
    off = rng.normal(0, stray, (locks, 1)) + rng.normal(0, curl / 2, (locks, _POINTS)).cumsum(axis=1)
    phase = rng.uniform(0.05, 0.35, (locks, 1)) * np.arange(_POINTS) + rng.uniform(0, 7, (locks, 1))
    off += 3 * curl * np.sin(phase)
    place, heading = columns + 1j * rows, np.exp(2j * np.pi * rng.random(locks))
    path: list[np.ndarray] = []
    for turn in off.T:
        flow = np.exp(
            1j * angles[tuple(each.astype(int).clip(0, side - 1) for each in (place.imag, place.real))]
        )
        heading = 0.8 * heading * bool(path) + 0.2 * flow * np.sign((flow * heading.conj()).real)
        path.append(place := place + step * heading / (np.abs(heading) + 1e-6) * np.exp(1j * turn))
    # A lock's strands draw together at its tip, or fray.
    run, width = np.linspace(0, 1, _POINTS), between(0.002, 0.014, rng) * side
    root, tip = rng.normal(0, width, (2, locks, strands, 1, 2)) @ (1, 1j)
    points = np.array(path).T[:, None] + root * (1 - run) + tip * run * rng.uniform(0.1, 1.3, (locks, 1, 1))
    weight = step[:, None, None] * smoothstep(rng.uniform(0.6, 1.1, root.shape) - run, 0, 0.25)
    shade = rng.normal(0, 0.6, (locks, 1, 1)) + rng.normal(0, 0.7, root.shape)
    # Points between the points keep a long strand unbroken.
    fill = np.linspace(0, 1, int(np.ceil(step.max() * 1.3)), endpoint=False)
    points = _FINER * (points[..., :-1, None] + np.diff(points)[..., None] * fill)
    size = _FINER * side
    cells = (
        (points.imag.astype(int).clip(-1, size) + 1) * (size + 2) + points.real.astype(int).clip(-1, size) + 1
    )
    sums = (
        np.bincount(cells.ravel(), np.repeat(each[..., :-1] / len(fill), len(fill)), (size + 2) ** 2)
        for each in (weight, weight * shade)
    )
    drawn = (each.reshape(size + 2, -1)[1:-1, 1:-1].astype(np.float32) for each in sums)
    return _FINER * np.array([cv2.GaussianBlur(each, (3, 3), 0.7) for each in drawn])
