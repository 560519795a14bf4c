import json
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import procrustes
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import NearestNeighbors

import studio
from studio.data.aligning import Preprocessing
from studio.data.gallery import GALLERY_DIR
from studio.data.preparing import prepare
from studio.explore.references import derived_measures
from studio.faces.alignment import template


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STUDIO_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def work_done(model, data):
    """The explorer, and how many images each kind of job took."""
    totals = Counter()
    made = studio.Explorer(
        model, data, progress=lambda job, _, total: totals.__setitem__(job.split()[0], total)
    )
    return made, totals


def test_codes_are_those_that_the_model_gives(explorer, dag):
    for name, code in dag.encode(studio.open_collection()).items():
        np.testing.assert_allclose(explorer.codes[name], code, atol=1e-4)


@pytest.mark.parametrize("code", ["appearance", "geometry", "identity"])
def test_neighbours_equal_scikit_learns_brute_force(explorer, code):
    peer = NearestNeighbors(n_neighbors=6, metric="cosine", algorithm="brute").fit(explorer.codes[code])
    distances, rows = peer.kneighbors()
    for row in range(0, 128, 9):
        found = explorer.neighbours(row, code)
        assert found["id"].tolist() == explorer.collection.table["id"].iloc[rows[row]].tolist()
        np.testing.assert_allclose(found["similarity"], 1 - distances[row], atol=1e-5)
    assert list(found) == ["id", "path", "similarity", "person", "expression", "made_from"]


def test_a_member_is_left_out_and_the_same_face_as_a_new_photo_finds_it(explorer, face):
    for member in ("01-smiling.jpg", GALLERY_DIR / "01-smiling.jpg", 1):
        assert "01-smiling.jpg" not in explorer.neighbours(member, k=500)["id"].tolist()
    for code in ("geometry", "landmarks", "pixels"):
        first = explorer.neighbours(face, code).iloc[0]
        assert first["id"] == "01-smiling.jpg" and first["similarity"] == pytest.approx(1, abs=1e-5)


def test_other_people_leaves_out_the_whole_person(explorer):
    assert explorer.neighbours(0, "identity")["person"].iloc[0] == "composite 01"
    found = explorer.neighbours(0, "identity", k=500, other_people=True)
    assert len(found) == 126 and "composite 01" not in found["person"].tolist()


def test_a_query_takes_each_code_from_its_own_face(explorer):
    found = explorer.neighbours({"appearance": 3, "geometry": 40}, {"Appearance": 1, "geometry": 3}, k=5)
    a, g = (cosine_similarity(explorer.codes[name]) for name in ("appearance", "geometry"))
    expected = np.delete(0.25 * a[3] + 0.75 * g[40], [3, 40])
    np.testing.assert_allclose(found["similarity"], np.sort(expected)[::-1][:5], atol=1e-5)


def test_raw_landmarks_rank_as_scipys_procrustes_does(explorer):
    shapes = [studio.load_face(path).landmarks for path in explorer.collection.table["path"]]
    disparities = np.array([procrustes(shapes[0], other)[2] for other in shapes])
    found = explorer.neighbours(0, "landmarks", k=4)
    np.testing.assert_allclose(1 - found["similarity"] ** 2, np.sort(disparities)[1:5], rtol=0.02)


def test_measures_follow_the_landmarks_and_not_the_frame():
    plain = template(64) @ (1, 1j)
    opened, turned = plain.copy(), plain.copy()
    eyes = plain[45] - plain[36]
    opened[[65, 66, 67]] += 0.2j * eyes
    turned[30] += 0.1 * eyes
    shapes = np.array([plain, plain * (2 + 1j) + 7, opened, turned])
    table = derived_measures(np.stack([shapes.real, shapes.imag], axis=-1), np.zeros(4))
    np.testing.assert_allclose(table.iloc[0], table.iloc[1], atol=1e-9)
    assert table["mouth opening"][2] - table["mouth opening"][0] == pytest.approx(0.2)
    assert table["pose"][3] - table["pose"][0] == pytest.approx(0.2 / table["face width"][0])


def test_smiles_open_the_mouth(explorer):
    opening = explorer.measures()["mouth opening"].groupby(explorer.collection.table["expression"]).mean()
    assert opening["smiling"] > 3 * opening["neutral"]


def test_only_what_is_new_or_changed_is_encoded(own_cache, album, dag, flf):
    assert work_done(dag, album)[1]["Encoding"] == 6
    assert work_done(dag, album)[1] == {}
    for number in range(10, 20):
        shutil.copy(GALLERY_DIR / f"{number}-neutral.jpg", album / "ben" / f"{number}.jpg")
    assert work_done(dag, album)[1] == {"Reading": 10, "Preparing": 10, "Encoding": 10}
    shutil.copy(GALLERY_DIR / "40-neutral.jpg", album / "anna/1.jpg")
    changed, work = work_done(dag, album)
    row = changed.collection.table["id"].tolist().index("anna/1.jpg")
    assert work["Encoding"] == 1
    np.testing.assert_allclose(
        changed.codes["geometry"][row], dag.encode(album / "anna/1.jpg")["geometry"][0], atol=1e-4
    )
    assert work_done(dag, album.rename(album.with_name("moved")))[1] == {"Reading": 16}
    assert work_done(flf, album.with_name("moved"))[1] == {"Encoding": 16}


def test_other_weights_or_landmarks_are_not_served_from_the_cache(own_cache, album, dag):
    before = studio.Explorer(dag, album).codes["geometry"]
    other = studio.load_model("dag-faces", "cpu")
    next(other.encoder.network.parameters()).mul_(0.5)
    assert work_done(other, album)[1] == {"Encoding": 6}
    shutil.copy(GALLERY_DIR / "30-smiling.pts", album / "anna/1.pts")
    assert (studio.Explorer(dag, album).codes["geometry"] != before).any(axis=1).sum() == 1


def test_codes_from_before_a_correction_are_not_served_from_the_cache(own_cache, album):
    model = studio.load_model("dag-faces", "cpu")
    work_done(model, album)
    model.encoder.revision += 1
    assert work_done(model, album)[1] == {"Encoding": 6}


def test_an_interrupted_run_carries_on(own_cache, album, dag, monkeypatch):
    monkeypatch.setattr("studio.models.encoder._CHUNK", 2)
    totals = {}

    def stop(job, done, total):
        if done and not job.startswith("Reading") and job not in totals:
            totals[job] = total
            raise KeyboardInterrupt

    for _ in range(2):  # first while looking, and then while encoding
        with pytest.raises(KeyboardInterrupt):
            studio.Explorer(dag, album, progress=stop)
    resumed, work = work_done(dag, album)
    assert work == {"Encoding": 4}
    np.testing.assert_allclose(
        resumed.codes["identity"], dag.encode(resumed.collection)["identity"], atol=1e-4
    )


def test_two_processes_fill_one_cache(own_cache, dag):
    code = "import studio; print(studio.Explorer().neighbours(0)['id'].to_json(orient='values'))"
    command, away = [sys.executable, "-c", code], own_cache.parent  # or it would import the checkout
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, cwd=away) for _ in range(2)]
    answers = [json.loads(process.communicate()[0]) for process in processes]
    reopened, work = work_done(dag, None)
    assert answers == [reopened.neighbours(0)["id"].tolist()] * 2 and work == {}


def test_a_cache_that_cannot_be_used_names_itself(own_cache, album, dag):
    (own_cache / "version-2" / "facts.sqlite").mkdir(parents=True)
    with pytest.raises(studio.StudioError, match="delete that folder"):
        studio.Explorer(dag, album)


def test_unusable_and_vanished_files_are_listed_and_the_rest_open(album, dag):
    (album / "anna/broken.jpg").write_bytes(b"no photo")
    Image.new("RGB", (200, 200), "grey").save(album / "anna/wall.jpg")
    photos = studio.open_collection(album)
    (album / "ben/1.jpg").unlink()
    for _ in range(2):  # the second time from the cache
        made = studio.Explorer(dag, photos)
        reasons = dict(made.skipped.to_numpy())
        assert len(made.collection) == 5 and "does not exist" in reasons["ben/1.jpg"]
        assert "not a readable" in reasons["anna/broken.jpg"] and "wall.jpg" in reasons["anna/wall.jpg"]
    with pytest.raises(studio.StudioError, match=r"was skipped. No face"):
        made.neighbours("anna/wall.jpg")


def test_no_images_and_no_usable_images_are_refused(shapes, dag):
    with pytest.raises(studio.StudioError, match="is empty"):
        studio.Explorer(dag, studio.open_collection().select([]))
    with pytest.raises(studio.StudioError, match=r"No image of .* suits dag-faces"):
        studio.Explorer(dag, studio.open_collection(shapes).select([0, 1]))


def test_one_image_has_no_neighbours(dag, face):
    alone = studio.Explorer(dag, studio.open_collection().select([5]))
    assert alone.neighbours(0).empty and len(alone.neighbours(face)) == 1


def test_other_peoples_models_and_code_files(tmp_path, face):
    class Tint:
        def encode(self, faces):
            return np.array([each.image.mean(axis=(0, 1)) - 120 for each in faces])

    photos = studio.open_collection().select(range(12))
    theirs = studio.Explorer(Tint(), photos)
    assert theirs.neighbours(face)["id"].iloc[0] == "01-smiling.jpg"
    ids = np.array(photos.table["id"], dtype=str)
    np.savez(tmp_path / "codes.npz", id=ids[:0:-1], tint=theirs.codes["identity"][:0:-1])
    stored = studio.Explorer(tmp_path / "codes.npz", photos)
    assert stored.skipped["id"].tolist() == [ids[0]]
    assert (
        stored.neighbours(ids[4])["id"].tolist()
        == [i for i in theirs.neighbours(ids[4], k=7)["id"] if i != ids[0]][:6]
    )
    with pytest.raises(studio.StudioError, match="cannot encode a new photo"):
        stored.neighbours(face)


def test_a_code_file_may_be_of_images_that_are_no_faces(tmp_path, shapes):
    photos = studio.open_collection(shapes).select(range(9))
    np.savez(
        tmp_path / "codes.npz", id=np.array(photos.table["id"], dtype=str), shape=np.tile(np.eye(3), (3, 1))
    )
    made = studio.Explorer(tmp_path / "codes.npz", photos)
    assert made.neighbours(0, k=2)["id"].tolist() == ["3.png", "6.png"]  # ties go to the earlier
    assert list(made.measures()) == ["id", "brightness"]


def test_a_prepared_set_gives_the_codes_of_its_photos(tmp_path, album, dag):
    prepare(studio.open_collection(album), Preprocessing("face", 64), tmp_path / "set")
    prepared, plain = (
        studio.Explorer(dag, studio.open_collection(each).select([4, 1]))
        for each in (tmp_path / "set", album)
    )
    np.testing.assert_allclose(prepared.codes["geometry"], plain.codes["geometry"], atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, "colour"), "choose appearance, geometry, identity, landmarks, pixels"),
        (("nobody.jpg",), "neither a file nor an id"),
        ((128,), "no row 128"),
        ((0, None, 0), "give 1 or more"),
        ((0, {"geometry": 0}), "not all 0"),
        (({"geometry": 0}, "appearance"), "no face for appearance"),
    ],
)
def test_a_wrong_query_is_explained(explorer, arguments, message):
    with pytest.raises(studio.StudioError, match=message):
        explorer.neighbours(*arguments)


def test_a_member_that_has_changed_is_not_sent_on_as_what_the_page_shows(album, dag):
    opened = studio.Explorer(dag, album)
    index = opened.collection.table["id"].tolist().index("ben/1.jpg")
    opened.encoded.check_unchanged(index)
    shutil.copy(album / "anna" / "1.jpg", album / "ben" / "1.jpg")
    with pytest.raises(studio.StudioError, match=r"1\.jpg has changed or gone"):
        opened.encoded.check_unchanged(index)
