"""The codes that dlib's recogniser gives a collection: the teacher of dag-portraits.

Its weights are in the public domain, and in the package face_recognition_models.
"""

from pathlib import Path
from typing import Annotated

import dlib
import numpy as np
import typer

from studio.cli.terminal import progress_bar
from studio.data.aligning import Preprocessing
from studio.data.opening import open_collection
from studio.data.preprocess import preprocess
from studio.models.code_file import write_codes


def chip(image: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """The face, cut out as the recogniser learnt to see it."""
    points = [dlib.point(x, y) for x, y in landmarks.round().astype(int).tolist()]
    return dlib.get_face_chip(np.array(image), dlib.full_object_detection(dlib.rectangle(), points))


def main(
    data: Annotated[Path, typer.Argument(help="The collection to train on.")],
    weights: Annotated[Path, typer.Argument(help="dlib_face_recognition_resnet_model_v1.dat")],
    out: Annotated[Path, typer.Option("-o", help="The .npz file to write.")],
) -> None:
    recogniser, codes = dlib.face_recognition_model_v1(str(weights)), []
    with progress_bar() as progress:
        heads = preprocess(open_collection(data), Preprocessing("head", 128), progress)
        for images, landmarks in heads.batches(16):
            codes += list(recogniser.compute_face_descriptor(list(map(chip, images, landmarks))))
            progress("Encoding", len(codes), len(heads))
    write_codes(out, {"identity": np.array(codes, np.float32)}, heads.collection)


if __name__ == "__main__":
    typer.run(main)
