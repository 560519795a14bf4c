"""Make the built-in gallery: composites that each average four alike people of the London Set."""

from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pandas as pd
import typer
from PIL import Image

from studio.atomic import replacing, write_text
from studio.faces.average import Member, average_members
from studio.faces.detection import search, to_grey
from studio.faces.face import Face
from studio.faces.photo import load_photo
from studio.faces.pts import write_pts
from studio.faces.resample import cut
from studio.faces.shape import fit_similarity, fitted_onto, mean_shape, phi, spread, transform
from studio.recipes.london import EXPRESSIONS, LondonPhoto, london_photos
from studio.recipes.teacher import steady_landmarks

COMPOSITES, GROUP, MAX_SHARED = 64, 4, 2
SIZE, FACE_SPREAD, FACE_CENTRE = 448, 84, (224, 262)
RESTORE = 1.35  # averaging pulls shapes towards the mean; this pushes them back out


def read(photo: LondonPhoto) -> Face:
    image = load_photo(photo.path)
    grey = to_grey(image)
    return Face(image, steady_landmarks(grey, max(next(search(grey)), key=lambda box: box.side)))


def framed(portraits: list[Face]) -> list[Face]:
    """All at one place, size and tilt."""
    mean = mean_shape(np.stack([portrait.landmarks for portrait in portraits]))
    mean = (mean - mean.mean(axis=0)) * FACE_SPREAD / spread(mean) + FACE_CENTRE
    matrices = [fit_similarity(portrait.landmarks, mean) for portrait in portraits]
    return [
        Face(cut(portrait.image, matrix, SIZE), transform(portrait.landmarks, matrix))
        for portrait, matrix in zip(portraits, matrices, strict=True)
    ]


def group(portraits: list[Face], genders: list[str]) -> list[list[int]]:
    """Groups that are alike in shape, skin and hair. No two share more than two people."""
    thumbnails = np.stack([cv2.resize(p.image, (16, 16), interpolation=cv2.INTER_AREA) for p in portraits])
    shapes = np.stack([portrait.landmarks for portrait in portraits])
    distance = np.where(np.equal.outer(genders, genders), 0, np.inf)
    for weight, features in (
        (1.0, shapes),
        (1.2, thumbnails[:, :14] / 1),
        (0.5, thumbnails[:, 8:11, 6:10] / 1),
    ):
        flat = features.reshape(len(portraits), -1)
        apart = np.linalg.norm(flat[:, None] - flat, axis=2)
        distance = distance + weight * apart / apart.mean()
    groups: list[list[int]] = []
    uses = np.zeros(len(portraits))
    while len(groups) < COMPOSITES:
        members = [int(uses.argmin())]  # whoever has been used least starts the next group
        while len(members) < GROUP:
            ranked = np.argsort(distance[members].mean(axis=0) + 0.06 * uses, kind="stable")
            members.append(
                next(
                    int(person)
                    for person in ranked
                    if person not in members
                    and all(len({*members, person} & set(g)) <= MAX_SHARED for g in groups)
                )
            )
        uses[members] += 1
        groups.append(members)
    return groups


def composite(members: list[Face], everyone: np.ndarray) -> Face:
    average = np.mean([member.landmarks for member in members], axis=0)
    shape = fitted_onto(everyone + RESTORE * (average - everyone), everyone)
    image = average_members(
        [Member.of(face, face.image.copy) for face in members], shape, always_median=True
    ).image.astype(float)
    sharpened = image + 0.6 * (image - cv2.GaussianBlur(image, (0, 0), 1.5))  # averaging blurs
    return Face(sharpened.clip(0, 255).round().astype(np.uint8), shape)


def median_phi(portraits: list[Face]) -> float:
    return float(
        np.median([phi(a.landmarks, b.landmarks) for a in portraits for b in portraits if a is not b])
    )


def main(
    london: Annotated[Path, typer.Argument(help="The Face Research Lab London Set.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Write each composite's photos and landmarks, and the table of them all."""
    photos = {name: [p for p in london_photos(london) if p.expression == name] for name in EXPRESSIONS}
    real = {name: framed(list(map(read, photos[name]))) for name in EXPRESSIONS}
    groups = group(real["neutral"], [photo.gender for photo in photos["neutral"]])
    rows = []
    for expression, people in real.items():
        everyone = np.mean([person.landmarks for person in people], axis=0)
        made = [composite([people[i] for i in members], everyone) for members in groups]
        print(f"{expression}: median phi {median_phi(made):.4f}; {median_phi(people):.4f} in real people")
        for number, (portrait, members) in enumerate(zip(made, groups, strict=True), start=1):
            path = out / f"{number:02}-{expression}.jpg"
            with replacing(path) as draft:
                Image.fromarray(portrait.image).save(draft, quality=88, optimize=True)
            write_pts(path.with_suffix(".pts"), portrait.landmarks)
            sources = " ".join(sorted(photos[expression][i].person for i in members))
            rows.append((path.name, f"composite {number:02}", expression, sources))
    table = pd.DataFrame(sorted(rows), columns=["path", "person", "expression", "made_from"])
    write_text(out / "gallery.csv", table.to_csv(index=False, lineterminator="\n"))


if __name__ == "__main__":
    typer.run(main)
