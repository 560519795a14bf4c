import json
import os

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import save_file

import studio

CODES = np.random.default_rng(0).integers(-8, 8, (6, 5)) / 4  # exact in every float type
ORDER = [3, 0, 5, 1, 4, 2]


@pytest.fixture
def photos(album):
    return studio.open_collection(album)


def as_tsv(path, ids, codes, header=""):
    np.savetxt(path, codes, delimiter="\t")
    lines = [header, *(f"x\t{name}" for name in ids)] if header else ids
    path.with_name("metadata.tsv").write_text("\n".join(lines), encoding="utf-8")


NAMED = {
    "half.npz": lambda path, ids, codes: np.savez(path, id=ids, z=codes.astype(np.float16)),
    "bfloat.pt": lambda path, ids, codes: torch.save({"id": ids, "z": torch.tensor(codes).bfloat16()}, path),
    "a.safetensors": lambda path, ids, codes: save_file(
        {"z": torch.tensor(codes)}, path, {"id": json.dumps(ids)}
    ),
    "lists.parquet": lambda path, ids, codes: pd.DataFrame({"id": ids, "z": list(codes)}).to_parquet(path),
    "columns.parquet": lambda path, ids, codes: (
        pd.DataFrame(codes, columns=list("abcde")).assign(Path=ids).to_parquet(path)
    ),
    "filenames.npz": lambda path, ids, codes: np.savez(path, filenames=ids, z=codes),
    "bytes.npz": lambda path, ids, codes: np.savez(path, files=[name.encode() for name in ids], z=codes),
    "files.pt": lambda path, ids, codes: torch.save({"images": ids, "z": torch.tensor(codes)}, path),
    "files.safetensors": lambda path, ids, codes: save_file(
        {"z": torch.tensor(codes)}, path, {"files": json.dumps(ids)}
    ),
    "indexed.parquet": lambda path, ids, codes: pd.DataFrame(codes, ids, list("abcde")).to_parquet(path),
    "named.tsv": lambda *given: as_tsv(*given, header="label\tFile name"),
    "pandas.csv": lambda path, ids, codes: pd.DataFrame(codes).assign(Path=ids).to_csv(path, index=False),
    "indexed.csv": lambda path, ids, codes: pd.DataFrame(codes, ids).to_csv(path),
    "headless.csv": lambda path, ids, codes: pd.DataFrame(codes, ids).to_csv(path, header=False),
    "excel.csv": lambda path, ids, codes: path.write_text(
        "\ufeffMy codes\n\n" + pd.DataFrame(codes, ids).to_csv(sep=";", decimal=",", float_format="%g"),
        "utf-8",
    ),
    "pandas.tsv": lambda path, ids, codes: pd.DataFrame(codes, ids).to_csv(path, sep="\t"),
    "colab.npz": lambda path, ids, codes: np.savez(path, path=[f"/content/x/{n}" for n in ids], z=codes),
    "one by one.npz": lambda path, ids, codes: np.savez(path, id=ids, z=codes[:, None]),
    "pooled.npz": lambda path, ids, codes: np.savez(path, id=ids, z=codes[..., None, None]),
    "stems.npz": lambda path, ids, codes: np.savez(path, image=[name[:-4] for name in ids], z=codes),
    "column.npz": lambda path, ids, codes: np.savez(path, names=np.array(ids)[:, None], z=codes),
    "counted.npz": lambda path, ids, codes: np.savez(path, id=range(6), files=ids, z=codes),
    "pair.pt": lambda path, ids, codes: torch.save((torch.tensor(codes), ids), path),
    "by photo.pt": lambda path, ids, codes: torch.save(
        dict(zip(ids, torch.tensor(codes), strict=True)), path
    ),
    "by photo.npz": lambda path, ids, codes: np.savez(path, **dict(zip(ids, codes, strict=True))),
    "aligned.npz": lambda path, ids, codes: np.savez(path, path=[name[:-3] + "png" for name in ids], z=codes),
    "tensors.tsv": as_tsv,
    "vectors.tsv": lambda *given: as_tsv(*given, header="label\tpath"),
    "relative.npz": lambda path, ids, codes: np.savez(
        path, path=["..\\album\\" + name.replace("/", "\\") for name in ids], z=codes
    ),
}
IN_ORDER = {
    "a.npy": np.save,
    "a.pt": lambda path, codes: torch.save(torch.tensor(codes, requires_grad=True), path),
    "a.safetensors": lambda path, codes: save_file({"z": torch.tensor(codes).half()}, path),
    "a.csv": lambda path, codes: np.savetxt(path, codes, delimiter=","),
    "pandas.tsv": lambda path, codes: pd.DataFrame(codes).to_csv(path, sep="\t", index=False),
    "spaces.csv": np.savetxt,
    "a.tsv": lambda path, codes: np.savetxt(path, codes, delimiter="\t"),
}


def codes_in(path, photos):
    (codes,) = studio.Explorer(path, photos).codes.values()
    return codes


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("name", NAMED)
def test_rows_are_matched_by_their_names(name, photos, tmp_path):
    NAMED[name](tmp_path / name, photos.table["id"].iloc[ORDER].tolist(), CODES[ORDER])
    assert np.array_equal(codes_in(tmp_path / name, photos), CODES)


@pytest.mark.parametrize("name", IN_ORDER)
def test_rows_without_names_go_by_order(name, photos, tmp_path):
    IN_ORDER[name](tmp_path / name, CODES)
    assert np.array_equal(codes_in(tmp_path / name, photos), CODES)
    with pytest.raises(studio.StudioError, match="has 6 rows for the 4 images"):
        studio.Explorer(tmp_path / name, photos.select(range(4)))


def test_a_split_takes_its_own_rows_of_a_file_without_names(tmp_path):
    gallery = studio.open_collection()
    people = pd.factorize(gallery.table["person"])[0]
    table = gallery.table[["path", "person"]].assign(split=np.where(people % 2, "test", "train"))
    table.iloc[::-1].to_csv(tmp_path / "labels.csv", index=False)
    np.save(tmp_path / "who.npy", np.eye(64)[people[::-1]])
    scores = studio.evaluate(tmp_path / "who.npy", tmp_path / "labels.csv", measures="identification")
    assert scores["value"].tolist() == [1] and scores.attrs["split"] == "test"


def test_a_name_that_fits_two_images_fits_neither(photos, tmp_path):
    np.savez(tmp_path / "a.npz", path=["1.jpg", "ben/2.jpg"], z=CODES[:2])
    assert studio.Explorer(tmp_path / "a.npz", photos).collection.table["id"].tolist() == ["ben/2.jpg"]


def test_a_pickled_object_is_refused_and_not_run(photos, tmp_path):
    class Runs:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"z": Runs()}, tmp_path / "a.pt")
    np.save(tmp_path / "a.npy", np.array([Runs()]))
    for name in ("a.pt", "a.npy"):
        with pytest.raises(studio.StudioError, match="holds Python objects"):
            studio.Explorer(tmp_path / name, photos)
    assert not (tmp_path / "ran").exists()


def test_repeats_zeros_and_other_arrays_open_with_a_warning_each(photos, tmp_path):
    ids, codes = photos.table["id"].tolist(), np.vstack([CODES, CODES[:1] + 1])
    codes[1] = 0
    np.savez(tmp_path / "a.npz", id=[*ids, ids[0]], z=codes, epoch=np.arange(7))
    with pytest.warns(UserWarning) as caught:
        explorer = studio.Explorer(tmp_path / "a.npz", photos)
    said = " ".join(str(each.message) for each in caught)
    assert "holds epoch, which is left out" in said and f"such as {ids[0]}: the last row is used" in said
    assert f"all zeros in 1 of its rows, such as {ids[1]}" in said
    assert np.array_equal(explorer.codes["z"][0], codes[-1])
    assert explorer.neighbours(1, k=5)["similarity"].tolist() == [0] * 5


@pytest.mark.parametrize("scale", [1e-200, 1e-25, 1e-14, 1e25, 1e200])
def test_cosines_do_not_depend_on_the_scale(scale, photos, tmp_path):
    np.save(tmp_path / "a.npy", CODES * scale)
    found = studio.Explorer(tmp_path / "a.npy", photos).neighbours(0, k=5)["similarity"]
    cosines = CODES[1:] @ CODES[0] / np.linalg.norm(CODES[1:], axis=1) / np.linalg.norm(CODES[0])
    np.testing.assert_allclose(found, np.sort(cosines)[::-1], atol=1e-5)


def test_names_that_fit_no_image_leave_the_order_to_decide_and_say_so(photos, tmp_path):
    np.savez(tmp_path / "a.npz", files=[f"crop{n}.png" for n in range(6)], z=CODES)
    with pytest.warns(UserWarning, match="does not name the images of album: the rows go by order"):
        assert np.array_equal(codes_in(tmp_path / "a.npz", photos), CODES)


def test_file_names_that_repeat_name_no_rows(photos, tmp_path):
    np.savez(tmp_path / "a.npz", files=["1.jpg", "2.jpg"] * 3, z=CODES)
    with pytest.warns(UserWarning, match="holds files, which is left out"):
        assert np.array_equal(codes_in(tmp_path / "a.npz", photos), CODES)


def test_another_computers_path_to_another_person_does_not_fit(photos, tmp_path):
    np.savez(tmp_path / "a.npz", path=["/x/carl/1.jpg", "/x/ben/2.jpg"], z=CODES[:2])
    assert studio.Explorer(tmp_path / "a.npz", photos).collection.table["id"].tolist() == ["ben/2.jpg"]


def test_a_label_among_numbered_columns_is_named(photos, tmp_path):
    pd.DataFrame(CODES).add_prefix("f").assign(age=31.5).to_parquet(tmp_path / "a.parquet")
    with pytest.warns(UserWarning, match="includes the column age"):
        codes_in(tmp_path / "a.parquet", photos)


def test_a_refusal_names_what_the_file_holds(photos, tmp_path):
    np.savez(tmp_path / "a.npz", tokens=np.ones((6, 4, 5)))
    with pytest.raises(studio.StudioError, match=r"only tokens of shape \(6, 4, 5\)"):
        codes_in(tmp_path / "a.npz", photos)


def test_a_cell_that_is_no_number_is_named(photos, tmp_path):
    (tmp_path / "a.csv").write_text("path,,a,b\nanna/1.jpg,,0.5,1.5\n\nanna/2.jpg,,0.5,NA\n")
    with pytest.raises(studio.StudioError, match=r"Line 4 of .* has 'NA' in b"):
        codes_in(tmp_path / "a.csv", photos)


@pytest.fixture
def numbered():
    table = studio.open_collection().table[["path"]].iloc[:12]
    return studio.Collection("numbered", table.assign(id=list(map(str, range(1, 13)))))


def test_numbers_may_name_rows_but_a_row_counter_does_not(numbered, tmp_path):
    table = pd.DataFrame(codes := np.random.default_rng(0).random((12, 3)).round(2))
    table.assign(image_id=range(1, 13)).sample(frac=1, random_state=0).to_csv(tmp_path / "a.csv", index=False)
    np.testing.assert_allclose(codes_in(tmp_path / "a.csv", numbered), codes, rtol=1e-6)
    table.to_csv(tmp_path / "b.csv")  # Its index starts at 0, and the ids at 1.
    with pytest.warns(UserWarning, match="the rows go by order"):
        np.testing.assert_allclose(codes_in(tmp_path / "b.csv", numbered), codes, rtol=1e-6)


def test_a_column_of_whole_numbers_does_not_join_a_code_in_silence(numbered, tmp_path):
    table = np.column_stack([np.arange(12) % 3, np.random.default_rng(0).random((12, 3))])
    np.savetxt(tmp_path / "a.csv", table, delimiter=",")
    with pytest.warns(UserWarning, match="holds column 1, which is left out"):
        np.testing.assert_allclose(codes_in(tmp_path / "a.csv", numbered), table[:, 1:], rtol=1e-6)
    np.savetxt(tmp_path / "a.tsv", table, delimiter="\t")
    with pytest.warns(UserWarning, match="starts with a column of whole numbers"):
        codes_in(tmp_path / "a.tsv", numbered)


def test_rows_that_fit_no_image_are_counted_and_an_example_is_given(photos, tmp_path, caplog):
    np.savez(tmp_path / "a.npz", id=photos.table["id"].tolist(), z=CODES)
    with caplog.at_level("INFO", "studio"):
        codes_in(tmp_path / "a.npz", photos.select(range(4)))
    assert "2 of its rows fit no image" in caplog.text
    np.savez(tmp_path / "b.npz", id=[f"other{n}.jpg" for n in range(6)], z=CODES)
    with pytest.raises(studio.StudioError, match=r"other0\.jpg"):
        codes_in(tmp_path / "b.npz", photos)
