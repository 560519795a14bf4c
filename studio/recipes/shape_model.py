"""Fit the shape model to many photos of many people, and measure it on people whom it never saw."""

import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pandas as pd
import scipy.linalg
import typer
from sklearn.metrics import roc_auc_score

from studio.atomic import replacing, write_text
from studio.data.opening import open_collection
from studio.faces.detection import Box, search, to_grey
from studio.faces.photo import load_photo
from studio.faces.shape import LANDMARK_COUNT, MIRROR_ORDER, eye_span, fitted_onto, mean_shape, spread
from studio.faces.shape_model import PoseModel, ShapeModel, flat, pose_terms
from studio.recipes.teacher import full_model

COMPONENTS = 32
RIGID = slice(17, 68)  # The jaw's points follow its outline, so they are not fixed to the head.
RIGID_SAMPLE = 3000
NOSE_TIP = 30
UPPER_LIP, LOWER_LIP = [61, 62, 63], [67, 66, 65]
YAW_SIGNS = np.array([1, -1, 1, 1, 1, -1, -1, 1])  # How each of `pose_terms` changes in a mirror.


def locate(path: str) -> np.ndarray:
    """The landmarks of the face in the middle of a photo, or NaN if the detector finds none there."""
    cv2.setNumThreads(1)
    grey = to_grey(load_photo(path))
    middle = Box(0.5 * grey.shape[1], 0.6 * grey.shape[0], 0)
    box = next((box for boxes in search(grey) for box in boxes if box.covers(middle)), None)
    return full_model().locate(grey, box) if box else np.full((LANDMARK_COUNT, 2), np.nan)


def mirror(shapes: np.ndarray) -> np.ndarray:
    """The mirror images of centred shapes, with or without depth."""
    return shapes[..., MIRROR_ORDER, :] * (-1, 1, 1)[: shapes.shape[-1]]


def symmetric(shapes: np.ndarray) -> np.ndarray:
    return (shapes + mirror(shapes)) / 2


def within_people(values: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Each row less the mean of its person's rows."""
    return values - pd.DataFrame(values).groupby(people).transform("mean").to_numpy()


def regress(inputs: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    return np.linalg.lstsq(inputs, outputs)[0]


def lip_gap_weights() -> np.ndarray:
    """From an upright face's 136 coordinates to the mean gap between its lips."""
    weights = np.zeros((LANDMARK_COUNT, 2))
    weights[LOWER_LIP, 1], weights[UPPER_LIP, 1] = 1, -1
    return weights.ravel() / len(LOWER_LIP)


def nearest_rotation(matrices: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrices, full_matrices=False)
    return left @ right


def rigid_head(landmarks: np.ndarray) -> np.ndarray:
    """The `(68, 3)` mean face with depth, by factorising many views into one shape and a camera for each.

    This is Tomasi and Kanade's rank-3 model (1992), solved by alternating least squares.
    """
    mean = mean_shape(landmarks)
    mean = symmetric(mean - mean.mean(axis=0)) / spread(mean)
    views = fitted_onto(landmarks, mean)
    views = np.concatenate([views, mirror(views)])
    # The main way in which a face differs from its mirror image is yaw, which moves points by their depth.
    yaw = np.linalg.svd(flat(views - mirror(views)), full_matrices=False).Vh[0].reshape(-1, 2)
    head = np.column_stack([mean, yaw[:, 0] / yaw[NOSE_TIP, 0] / 2])
    views = views - views[:, RIGID].mean(axis=1, keepdims=True)
    for _ in range(20):
        rigid = head[RIGID] - head[RIGID].mean(axis=0)
        cameras = nearest_rotation((np.linalg.pinv(rigid) @ views[:, RIGID]).mT)
        for _ in range(4):  # Filling in the unseen depths makes the best rotation a Procrustes problem.
            seen = rigid @ cameras.mT
            scales = (seen * views[:, RIGID]).sum(axis=(1, 2)) / np.square(seen).sum(axis=(1, 2))
            depths = np.cross(cameras[:, 0], cameras[:, 1]) @ rigid.T
            filled = np.dstack([views[:, RIGID] / scales[:, None, None], depths])
            cameras = nearest_rotation(filled.mT @ rigid)[:, :2]
        scaled = cameras * scales[:, None, None]
        head = regress(scaled.reshape(-1, 3), views.mT.reshape(-1, LANDMARK_COUNT)).T
    front = nearest_rotation(cameras.mean(axis=0))
    head = symmetric((head - head.mean(axis=0)) @ np.vstack([front, np.cross(*front)]).T)
    return head / spread(head[:, :2])


def fit_pose(landmarks: np.ndarray, people: np.ndarray, smiling: np.ndarray) -> PoseModel:
    """A rigid head's views, corrected by how each person's landmarks really change with pose."""
    x, y, depth = rigid_head(landmarks[:RIGID_SAMPLE]).T
    zero, one = np.zeros(LANDMARK_COUNT), np.ones(LANDMARK_COUNT)
    rigid = [(x, y), (depth, zero), (zero, depth), (x, zero), (zero, y), (-y, zero), *[(zero, zero)] * 2]
    views = flat(np.array(rigid).mT)
    not_pose = similarities = flat(np.array([(x, y), (-y, x), (one, zero), (zero, one)]).mT)
    for _ in range(4):
        model = PoseModel(views, np.linalg.pinv(np.vstack([views[1:3], not_pose]))[:, :2])
        fit = model.fit(landmarks)
        terms, errors = pose_terms(fit.angles)[:, 1:], flat(fit.aligned - model.mean_face(fit.angles))
        # Expression is fitted alongside, or a dropped jaw would be learnt, and read, as a raised head.
        causes = np.column_stack([terms, smiling, flat(fit.aligned) @ lip_gap_weights()])
        slopes, expressions = np.split(regress(*(within_people(v, people) for v in (causes, errors))), [7])
        not_pose = np.vstack([similarities, flat(symmetric(expressions.reshape(2, -1, 2)))])
        corrected = (views + np.vstack([(errors - terms @ slopes).mean(axis=0), slopes])).reshape(8, -1, 2)
        views = flat(corrected + YAW_SIGNS[:, None, None] * mirror(corrected)) / 2
    return PoseModel(views, model.angle_weights)


def fit(landmarks: np.ndarray, people: np.ndarray, smiling: np.ndarray) -> ShapeModel:
    pose = fit_pose(landmarks, people, smiling)
    posed = pose.fit(landmarks)
    front = pose.mean_face(np.zeros((1, 2)))[0]
    identity = np.eye(2 * LANDMARK_COUNT)
    symmetrising = flat(symmetric(identity.reshape(-1, LANDMARK_COUNT, 2)))
    shapes = posed.frontal @ symmetrising
    varying = within_people(shapes, people)

    # Expression is measured, and learnt from how one person's photos differ.
    covariance = varying.T @ varying / len(shapes) + 1e-4 * identity
    smile = np.linalg.solve(covariance, varying.T @ smiling / len(shapes))
    neutral, broad = (np.mean(shapes[smiling == label] @ smile) for label in (0, 1))
    opening = lip_gap_weights() / eye_span(front)
    expression_weights = np.column_stack([smile / (broad - neutral), opening])
    mean_expression = np.array([-neutral / (broad - neutral), opening @ front.ravel()])
    expression_basis = regress(varying @ expression_weights, varying)

    # Own shape is the linear discriminant of people, in what the expression leaves.
    to_neutral = symmetrising @ (identity - expression_weights @ expression_basis)
    rest = posed.frontal @ to_neutral
    varying = within_people(rest, people)
    total, within = np.cov(rest.T), varying.T @ varying / (len(rest) - len(set(people)))
    shares, directions = scipy.linalg.eigh(total - within, total + 3e-6 * identity)
    reliability, own_weights = shares[::-1][:COMPONENTS], to_neutral @ directions[:, ::-1][:, :COMPONENTS]
    own_weights *= np.sign(own_weights[1::2].T @ front[:, 1] ** 2)  # An eigenvector's sign is arbitrary.
    own_basis = regress(posed.frontal @ own_weights, rest)

    # A change of depth shows as a sideways shift that grows with yaw.
    amounts = posed.frontal @ np.hstack([expression_weights, own_weights])
    yaw = posed.angles[:, :1]
    depths = regress(np.tan(yaw) * amounts, (posed.frontal - shapes)[:, ::2])
    bases = np.dstack([np.vstack([expression_basis, own_basis]).reshape(-1, LANDMARK_COUNT, 2), depths])
    return ShapeModel(
        pose, expression_weights, mean_expression, bases[:2], own_weights, bases[2:], reliability
    )


def score(model: ShapeModel, landmarks: np.ndarray, table: pd.DataFrame) -> dict[str, float]:
    """Areas under ROC curves: for telling people apart, over all pairs of photos, and for two labels."""
    parts, people = model.split(landmarks), table["person"].to_numpy()
    pairs = np.triu_indices(len(people), 1)
    same = np.equal.outer(people, people)[pairs]
    front = model.pose.mean_face(np.zeros((1, 2)))

    def verification(codes: np.ndarray) -> float:
        units = codes / np.linalg.norm(codes, axis=1, keepdims=True)
        return roc_auc_score(same, (units @ units.T)[pairs])

    areas = {
        "same person, by own shape": verification(parts.own),
        "same person, by aligned landmarks": verification(flat(fitted_onto(landmarks, front) - front)),
        "smiling, by smile": roc_auc_score(table["smiling"], parts.expression[:, 0]),
        "open mouth, by mouth opening": roc_auc_score(table["mouth_slightly_open"], parts.expression[:, 1]),
    }
    counts = {"people": len(set(people)), "photos": len(people)}
    return counts | {name: round(float(area), 4) for name, area in areas.items()}


def main(
    labels: Annotated[Path, typer.Argument(help="A table of CelebA photos: person, split and attributes.")],
    out: Annotated[Path, typer.Option("-o", help="The folder to write.")],
) -> None:
    """Fit the shape model on the training split."""
    full_model()
    table = open_collection(labels).table
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        landmarks = np.stack(list(pool.map(locate, table["path"], chunksize=64)))
    write_model(landmarks, table, out)


def write_model(landmarks: np.ndarray, table: pd.DataFrame, out: Path) -> None:
    found = np.isfinite(landmarks).all(axis=(1, 2))
    rows = {split: found & (table["split"] == split).to_numpy() for split in ("train", "validation", "test")}
    training = table[rows["train"]]
    with replacing(out / "model.safetensors") as draft:
        people, smiling = training["person"].to_numpy(), training["smiling"].to_numpy(float)
        fit(landmarks[rows["train"]], people, smiling).save(draft)
    model = ShapeModel.load(out / "model.safetensors")
    scores = {
        "train": {"people": len(set(people)), "photos": len(people)},
        **{name: score(model, landmarks[rows[name]], table[rows[name]]) for name in ("validation", "test")},
    }
    write_text(out / "scores.json", json.dumps(scores, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
