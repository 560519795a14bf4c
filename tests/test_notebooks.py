from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def test_there_are_six():
    assert len(NOTEBOOKS) == 6


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_without_a_warning_and_leaves_no_file(path, tmp_path, hf_models):
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    for cell in notebook.cells:  # Tiny models stand in for those that would be downloaded.
        for name, tiny in (("facebook/dinov2-small", "vit"), ("microsoft/resnet-50", "resnet")):
            cell.source = cell.source.replace(name, (hf_models / tiny).as_posix())
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert len(outputs) >= 5 and [each["text"] for each in outputs if each.get("name") == "stderr"] == []
    assert list(tmp_path.iterdir()) == []
