"""flf-portraits-3, beside flf-portraits-2, whose weights it shares."""

import numpy as np
import pytest

import studio
from studio.data.gallery import GALLERY_DIR
from studio.models.catalogue import WEIGHTS, shipped_models
from studio.tensor_file import read_tensors, write_tensors


@pytest.fixture(scope="module")
def models():
    return [studio.load_model(f"flf-portraits-{number}", "cpu") for number in (2, 3)]


def test_its_d_changes_less_with_a_smile_and_it_rebuilds_the_same_face(models):
    photos = [GALLERY_DIR / f"{n:02}-{look}.jpg" for n in range(1, 7) for look in ("neutral", "smiling")]
    codes = [model.encode(photos) for model in models]
    old, new = (np.linalg.norm(each["d"][::2] - each["d"][1::2], axis=1) for each in codes)
    assert (new < old).all()
    layers = [
        model.encoder.layers({name: code[1] for name, code in each.items()})
        for model, each in zip(models, codes, strict=True)
    ]
    assert layers[1].landmarks == pytest.approx(layers[0].landmarks, abs=0.01)
    assert np.abs(layers[1].image / 1.0 - layers[0].image).mean() < 1


def test_a_grey_photo_takes_no_colour_from_d(models):
    face, colours = studio.load_face(GALLERY_DIR / "30-neutral.jpg"), []
    grey = studio.load_face(face.image[..., 1:2].repeat(3, axis=2), landmarks=face.landmarks)
    for model in models:
        codes = model.encode([grey, face, GALLERY_DIR / "05-neutral.jpg"])
        swapped = model.decode(codes["d"][[2, 2]], codes["s"][:2], codes["l"][:2])
        colours.append(np.ptp(swapped, axis=3).max(axis=(1, 2)))
    assert colours[0][0] > 10 and colours[1][0] == 0 and colours[1][1] > 40


def test_a_grey_face_before_a_red_wall_keeps_the_wall(models):
    face = studio.load_face(GALLERY_DIR / "30-neutral.jpg")
    image = face.image[..., 1:2].repeat(3, axis=2)
    image[:, : int(face.landmarks[0, 0]) - 20] = (200, 0, 0)
    rebuilt = models[1].decode(**models[1].encode(studio.load_face(image, landmarks=face.landmarks)))[0]
    assert np.abs(rebuilt[:, :4] - np.array((200, 0, 0))).mean() < 10


def test_a_saved_copy_holds_all_its_weights(models, tmp_path):
    models[1].encoder.save(tmp_path)
    weights, beside = read_tensors(tmp_path / WEIGHTS)
    assert beside is None and len(weights) > len(
        read_tensors(shipped_models()["flf-portraits-3"] / WEIGHTS)[0]
    )
    assert studio.load_model(tmp_path, "cpu").encoder.checksum() == models[1].encoder.checksum()
    write_tensors(tmp_path / WEIGHTS, weights, "no-such-model")
    with pytest.raises(studio.StudioError, match="do not match"):
        studio.load_model(tmp_path)


def test_its_traversals_follow_components_and_the_older_models_keep_theirs(models):
    few = studio.open_collection("gallery").select(range(8))
    captions = [studio.figures.draw("traversals", m, few, dimensions=1, steps=2).caption for m in models]
    assert ["principal component" in caption for caption in captions] == [False, True]
