"""The warp's distance from SciPy's exact spline, and its speed beside scikit-image's, at 512 pixels."""

from itertools import cycle

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from skimage import transform
from timing import faster, median_seconds, row

import studio
from studio.data.gallery import gallery_photos
from studio.faces.shape import fitted_onto, spread
from studio.faces.spline import RIDGE, backward_spline, offset_field, warp

SIDE, PAIRS = 512, 20


def measure():
    cv2.setNumThreads(1)
    photos, rng = gallery_photos(), np.random.default_rng(0)
    pixels = np.stack(np.meshgrid(np.arange(SIDE), np.arange(SIDE)), axis=2).reshape(-1, 2)
    errors = {"with the same ridge": [], "with no ridge": []}
    shapes = []
    for _ in range(PAIRS):
        face, donor = (studio.load_face(photos[i]) for i in rng.choice(len(photos), 2, replace=False))
        source = face.landmarks * SIDE / len(face.image)
        target = fitted_onto(donor.landmarks, source)
        shapes.append((source, target))
        ours = offset_field(backward_spline(source, target), 0, 0, SIDE, SIDE).reshape(-1, 2)
        # Our kernel is twice SciPy's, on coordinates divided by the spread.
        for name, smoothing in zip(errors, (RIDGE / 2 * spread(target) ** 2, 0), strict=True):
            exact = RBFInterpolator(target, source - target, kernel="thin_plate_spline", smoothing=smoothing)
            errors[name].append(np.linalg.norm(ours - exact(pixels), axis=1))
    for name, error in errors.items():
        target = ("0.05 px, 1 px", np.mean(error) < 0.05 and np.max(error) < 1) if "same" in name else ()
        yield row(
            f"The warp's distance from SciPy's spline {name}",
            f"mean {np.mean(error):.3f} px, worst {np.max(error):.3g} px",
            "",
            "",
            *target,
        )

    image = cv2.resize(face.image, (SIDE, SIDE))
    for_ours, for_theirs = cycle(shapes), cycle(shapes)
    seconds = median_seconds(
        {
            "ours": lambda: warp(image, *next(for_ours)),
            "theirs": lambda: transform.warp(
                image, transform.ThinPlateSplineTransform.from_estimate(*next(for_theirs)[::-1])
            ),
        },
        rounds=2 * PAIRS,
    )
    yield faster(
        "A warp at 512 pixels, on one thread", seconds["ours"], "scikit-image", seconds["theirs"], 50
    )
