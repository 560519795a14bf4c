"""How well a portrait model rebuilds, swaps and edits. Usage: portraits.py LONDON HEADS [MODEL] [SPLIT]

HEADS is the labels.csv of CelebA's whole heads. The model runs on the shipped landmarks. The judges are
dlib's full landmark model and its recogniser (`pip install face_recognition_models`). No model trained
against the recogniser.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import cv2
import dlib
import numpy as np

import studio
from studio.editing.attributes import values_by_column, with_values
from studio.editing.colours import lab
from studio.editing.photo_editor import PhotoEditor
from studio.faces.shape import eye_span
from studio.faces.shape_model import shape_model
from studio.recipes.london import london_photos
from studio.recipes.teacher import full_model

PEOPLE, SWAPS_EACH = 40, 3
MODELS = Path(find_spec("face_recognition_models").origin).with_name("models")
RECOGNISER = dlib.face_recognition_model_v1(str(MODELS / "dlib_face_recognition_resnet_model_v1.dat"))


class Verdict(NamedTuple):
    person: np.ndarray
    landmarks: np.ndarray
    yaw: float
    smiles: bool


def judged(image):
    """A picture in which the judge finds no face matches nobody."""
    image = cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC) if len(image) < 200 else image
    try:
        points = studio.load_face(image).landmarks
    except studio.StudioError:
        return Verdict(np.full(128, np.nan), np.full((68, 2), np.nan), np.nan, None)
    shape = dlib.full_object_detection(dlib.rectangle(), [dlib.point(*map(int, p.round())) for p in points])
    _, pose, expression = shape_model().split(points[None])
    person = np.array(RECOGNISER.compute_face_descriptor(np.ascontiguousarray(image), shape))
    return Verdict(person, points, pose[0, 0], expression[0, 0] > 0.5)


def nearest(verdict, known):
    distances = np.linalg.norm([each.person - verdict.person for each in known], axis=1)
    return np.nanargmin(distances) if np.isfinite(distances).any() else -1


def with_shipped_landmarks(path):
    os.environ["STUDIO_LANDMARKS"] = "shipped"
    try:
        return studio.load_face(path)
    finally:
        del os.environ["STUDIO_LANDMARKS"]


def usable(pairs):
    """The first people in both of whose photos there is a face."""
    found = []
    for paths in pairs:
        try:
            found.append([with_shipped_landmarks(path) for path in paths])
        except studio.StudioError:
            continue
        if len(found) == PEOPLE:
            break
    return zip(*found, strict=True)


def patch(image, landmarks, right, down, radius=0.1):
    """The median L*a*b* of a square. Its place is in eye spans from between the brows."""
    span = eye_span(landmarks)
    x, y = (landmarks[[21, 22]].mean(axis=0) + span * np.array([right, down])).round().astype(int)
    reach = max(1, round(radius * span))
    x, y = np.clip((x, y), reach, np.array(image.shape[1::-1]) - reach - 1)
    return np.median(lab(image[y - reach : y + reach + 1, x - reach : x + reach + 1]), axis=(0, 1))


def report(name, results):
    print(f"  {name}: {np.mean(results):.1%} of {len(results)}", flush=True)


def decoded_scores(model, faces, others, known, also_known):
    codes, other_codes = model.encode(faces), model.encode(others)
    rebuilt = map(judged, model.decode(**codes))
    report("rebuilt: nearest to its own photo", [nearest(v, known) == n for n, v in enumerate(rebuilt)])
    small = [judged(model.encoder.preprocessing(face).square) for face in faces]
    rng, rows = np.random.default_rng(0), []
    for d in np.arange(PEOPLE).repeat(SWAPS_EACH):
        light, s = rng.choice(np.delete(np.arange(PEOPLE), d), 2, replace=False)
        s_codes, s_verdicts = (codes, known) if rng.random() < 0.5 else (other_codes, also_known)
        v = judged(model.decode(codes["d"][d], s_codes["s"][s], codes["l"][light])[0])
        plain = judged(model.decode(codes["d"][d], codes["s"][light], codes["l"][light])[0])
        turned, ceiling = (
            abs(e.yaw - known[light].yaw) < abs(e.yaw - known[d].yaw) for e in (plain, small[light])
        )
        rows.append(
            (
                nearest(plain, known) == d,
                nearest(plain, also_known) == d,
                turned,
                ceiling,
                abs(known[light].yaw - known[d].yaw) >= 3,
                v.smiles == s_verdicts[s].smiles,
            )
        )
    own, other, turned, ceiling, differ, smiles = np.array(rows, bool).T
    report("swap of d: nearest to the d donor's photo", own)
    report("swap of d: nearest to another photo of the donor", other)
    report("swap of d: yaw is nearer to the l donor's", turned)
    report("the same, where the donors differ by 3 degrees or more", turned[differ])
    report("the same test of the l donor's own photo, at the model's size", ceiling)
    report("d, s and l from three people: the smile is the s donor's", smiles)


def photo_scores(model, faces, others, known):
    encoder, wider, kept, hair = model.encoder, [], {name: [] for name in model.attributes}, []
    donors, picked, with_own = np.roll(np.arange(len(faces)), 1), [], []
    for number, (face, before) in enumerate(zip(faces, known, strict=True)):
        editor = PhotoEditor(encoder, face)
        for found, donor in ((picked, faces[donors[number]]), (with_own, others[number])):
            edited = editor.edited(editor.codes | {"d": model.encode(donor)["d"]})
            found.append(nearest(judged(edited.image), known))
        s = editor.codes["s"][0]
        for column, name in enumerate(model.attributes):
            if s[column] > 0.5 and "=" in name:
                continue
            values = values_by_column(encoder, {name: int(s[column] < 0.5)})
            image = editor.edited(editor.codes | {"s": with_values(encoder.s, s, values, s)}).image
            kept[name].append(nearest(after := judged(image), known) == number)
            if name == "smiling" and s[column] < 0.5:
                old, new = (np.linalg.norm(v.landmarks[54] - v.landmarks[48]) for v in (before, after))
                wider.append(new >= 1.05 * old)
            if name == "hair_colour=blond":
                # The top of the head, both cheeks, and the background beside the head: no mask is trusted.
                places = [(0, -1.05), (-0.4, 0.55), (0.4, 0.55), (-1.7, -1.3), (1.7, -1.3)]
                old, new = (
                    np.array([patch(each, face.landmarks, *place) for place in places])
                    for each in (face.image, image)
                )
                if old[0, 0] < 35:
                    hair.append((new[0, 0] - old[0, 0], np.linalg.norm(new - old, axis=1)[1:].max()))
    report("photo: with another d, the person is no longer picked", picked != np.arange(len(faces)))
    report("photo: with another d, its donor is picked", picked == donors)
    report("photo: with d from their other photo, the person is picked", with_own == np.arange(len(faces)))
    report("photo: a smile widens the mouth by 5% or more", wider)
    gain, rest = np.array(hair).T
    report(f"photo: dark hair made blond gains 15 or more in L* (median {np.median(gain):.0f})", gain >= 15)
    report(f"photo: cheeks and background then move by less than 3 (median {np.median(rest):.1f})", rest < 3)
    report("photo: the person is still picked after one edit", np.concatenate(list(kept.values())))
    print("   ", ", ".join(f"{name} {np.mean(each):.0%}" for name, each in kept.items()))


def main(london, heads, source="flf-portraits", split="test"):
    full_model()
    model, photos = studio.load_model(source), london_photos(Path(london))
    by_person = {}
    for photo in photos:
        by_person.setdefault(photo.person, []).append(photo.path)
    # Settings are chosen on the last studio faces, and figures come from the first.
    studio_pairs = list(by_person.values())[:: 1 if split == "test" else -1]
    table = studio.open_collection(heads).table.query("split == @split")
    everyday_pairs = [list(paths[:2]) for _, paths in table.groupby("person")["path"] if len(paths) > 1]
    for name, pairs in (("Studio", studio_pairs), ("Everyday", everyday_pairs)):
        print(name)
        faces, others = usable(pairs)
        known, also_known = ([judged(face.image) for face in each] for each in (faces, others))
        decoded_scores(model, faces, others, known, also_known)
        photo_scores(model, faces, others, known)


if __name__ == "__main__":
    main(*sys.argv[1:])
