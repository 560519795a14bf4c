"""How near a face without its smile comes to the same person at rest. Usage: unsmiling.py LONDON

The model runs on the shipped landmarks, and dlib's full landmark model measures the results.
"""

import os
import sys
from pathlib import Path

import numpy as np

import studio
from studio.editing.mouth import mouth_gap
from studio.recipes.landmarks import split_of
from studio.recipes.london import london_photos
from studio.recipes.teacher import full_model

TOOTHY = 0.06  # the gap between the lips, in eye spans


def lower_face(image):
    """The jaw and the mouth, in eye spans from the eyes."""
    points = studio.load_face(image).landmarks @ (1, 1j)
    return ((points - points[[36, 39, 42, 45]].mean()) / (points[45] - points[36]))[np.r_[4:13, 48:60]]


def main(folder):
    full_model()
    paths = {(each.person, each.expression): each.path for each in london_photos(folder)}
    people = sorted({person for person, _ in paths if split_of("studio", person) == "test"})
    os.environ["STUDIO_LANDMARKS"] = "shipped"
    smiles = {person: studio.load_face(paths[person, "smiling"]) for person in people}
    del os.environ["STUDIO_LANDMARKS"]
    model, errors = studio.load_model("flf-portraits"), []
    for person, face in smiles.items():
        if mouth_gap(face.landmarks) > TOOTHY:
            edited, at_rest = model.edit(face, {"smiling": 0, "open_mouth": 0}), paths[person, "neutral"]
            errors.append([np.abs(lower_face(each.image) - lower_face(at_rest)) for each in (face, edited)])
    print(f"Mean distance from the face at rest, in eye spans, of {len(errors)} toothy smiles")
    for name, each in zip(("Smiling", "Edited"), np.mean(errors, axis=0), strict=True):
        print(f"{name}: jaw {each[:9].mean():.1%}, lips {each[9:].mean():.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
