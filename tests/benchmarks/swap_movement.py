"""What a swap really moves. Usage: swap_movement.py LONDON EVERYDAY [compact|fast]

A shipped model places the landmarks for the swap, on people whom it never saw. dlib's full model then finds
them in each photo and each result, and the measures use no shape model.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

import studio
from studio.faces.shape import eye_span, fitted_onto
from studio.recipes.landmarks import split_of
from studio.recipes.london import london_photos
from studio.recipes.teacher import full_model

PAIRS, BOTH = 200, ("pose", "expression")


def load(paths, model):
    """For each photo with a face: the face by the shipped model, and the judge's landmarks."""
    faces = {}
    for path in paths:
        with suppress(studio.StudioError):
            judged = studio.load_face(path).landmarks
            os.environ["STUDIO_LANDMARKS"] = model
            faces[path] = studio.load_face(path), judged
        os.environ.pop("STUDIO_LANDMARKS", None)
    return faces


def judged_swap(face, donor, keep):
    """The judge's landmarks in the result, or None if it finds no face where that was."""
    with suppress(studio.StudioError):
        found = studio.load_face(studio.swap_geometry(face, donor, keep=keep).image).landmarks
        if np.linalg.norm((found - face.landmarks).mean(axis=0)) < eye_span(face.landmarks):
            return found


def yaw(points):
    """How far the nose's tip lies from the middle of the two sides of the face, as a share of its width."""
    left, right = points[:3].mean(axis=0), points[14:17].mean(axis=0)
    return (points[30] - (left + right) / 2) @ (right - left) / np.sum((right - left) ** 2)


def pitch(points):
    """How far the nose's tip lies below the line between the tops of the jaw, as a share of its length."""
    across, down = points[16] - points[0], points[30] - points[0]
    return (across[0] * down[1] - across[1] * down[0]) / np.sum(across**2)


def mouth_opening(points):
    return np.linalg.norm((points[[67, 66, 65]] - points[[61, 62, 63]]).mean(axis=0)) / eye_span(points)


def share_of_the_way(own, result, goal):
    moved, wanted = (fitted_onto(shape, own) - own for shape in (result, goal))
    return (moved * wanted).sum() / (wanted * wanted).sum()


def report(name, shares):
    low, median, high = np.percentile(shares, [25, 50, 75])
    print(f"{name}: median {median:.1%} of the way ({low:.1%} to {high:.1%}; mean {np.mean(shares):.1%})")


def london(folder, model):
    photos = [photo for photo in london_photos(folder) if split_of("studio", photo.person) == "test"]
    faces = load([photo.path for photo in photos], model)
    print(f"{PAIRS} pairs of {len(photos) // 2} London people")
    rng, shares = np.random.default_rng(0), []
    while len(shares) < PAIRS:
        first, second = (photos[index] for index in rng.integers(len(photos), size=2))
        if first.person != second.person:
            (face, own), (donor, goal) = faces[first.path], faces[second.path]
            shares.append(share_of_the_way(own, judged_swap(face, donor, ()), goal))
    report("The whole shape", shares)

    by_person = {(photo.person, photo.expression): faces[photo.path] for photo in photos}
    people, shares = sorted({photo.person for photo in photos}), []
    for first, second in (rng.choice(people, 2, replace=False) for _ in range(PAIRS)):
        (face, own), (donor, _) = by_person[first, "neutral"], by_person[second, "smiling"]
        shares.append(share_of_the_way(own, judged_swap(face, donor, BOTH), by_person[second, "neutral"][1]))
    report("Both kept, from a smiling donor, to that donor's neutral shape", shares)


def everyday(folder, model):
    faces, rng = list(load(sorted(folder.glob("*.jpg")), model).values()), np.random.default_rng(0)
    pairs = [[faces[index] for index in rng.choice(len(faces), 2, replace=False)] for _ in range(PAIRS)]
    for keep in ((), BOTH):
        shapes = [(own, judged_swap(face, donor, keep), goal) for (face, own), (donor, goal) in pairs]
        shapes = [each for each in shapes if each[1] is not None]
        print(f"{len(shapes)} of {PAIRS} results show a face, keeping {keep}. The share that comes along:")
        for measure in (yaw, pitch, mouth_opening):
            own, result, goal = np.array([list(map(measure, each)) for each in shapes]).T
            print(f"  {measure.__name__}: {(result - own) @ (goal - own) / np.sum((goal - own) ** 2):.1%}")


if __name__ == "__main__":
    full_model()
    shipped = sys.argv[3] if sys.argv[3:] else "compact"
    london(Path(sys.argv[1]), shipped)
    everyday(Path(sys.argv[2]), shipped)
