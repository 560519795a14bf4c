"""DAG runs that start from another model's weights, or follow another recogniser's codes."""

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

import studio


def test_the_portraits_preset_starts_from_dag_faces_in_its_own_framing(tmp_path, dag):
    settings = {"batch_size": 4, "learning_rate": 0.0}
    model = studio.train("dag", None, tmp_path / "run", preset="portraits", settings=settings, steps=1)
    ours, theirs = (next(each.encoder.network.parameters()) for each in (model, dag))
    assert (ours.cpu() == theirs).all()
    assert (model.encoder.preprocessing.align, model.encoder.preprocessing.size) == ("head", 96)
    assert "--init" not in model.encoder.training["command"]


def test_weights_that_do_not_fit_are_refused(tmp_path, tiny):
    with pytest.raises(studio.StudioError, match="weights of dag-faces do not fit"):
        studio.train("dag", None, tmp_path / "run", settings=tiny | {"pretrained": "dag-faces"}, steps=1)


def test_the_identity_code_learns_what_a_teacher_knows(tmp_path, tiny):
    """The teacher knows only who smiles, which the identity loss would ignore. Its rows are in reverse."""
    table = studio.open_collection().table
    smiles = (table["expression"] == "smiling").to_numpy()
    np.savez(tmp_path / "teacher.npz", id=table["id"].to_numpy(str)[::-1], mood=np.eye(2)[1 * smiles][::-1])
    settings = tiny | {
        "teacher": str(tmp_path / "teacher.npz"),
        "batch_size": 8,
        "baseline": True,
        "erase": 0,
    }
    model = studio.train("dag", None, tmp_path / "run", settings=settings, steps=80, device="cpu")
    alike, same = cosine_similarity(studio.Explorer(model).codes["identity"]), smiles[:, None] == smiles
    assert alike[same].mean() > alike[~same].mean() + 0.5


def test_a_teacher_that_lacks_an_image_is_refused(tmp_path, tiny):
    np.savez(tmp_path / "teacher.npz", id=["other.jpg"], identity=np.ones((1, 2)))
    with pytest.raises(studio.StudioError, match=r"teacher\.npz has no code for"):
        studio.train(
            "dag", None, tmp_path / "run", settings=tiny | {"teacher": str(tmp_path / "teacher.npz")}
        )
    assert not (tmp_path / "run").exists()


def test_fine_tuning_dag_portraits_keeps_its_kind_of_geometry(tmp_path):
    model = studio.train(
        "dag", None, tmp_path / "run", init="dag-portraits", settings={"batch_size": 4}, steps=1
    )
    assert model.encoder.training["settings"]["own_shape"]
