"""Whatever a file holds, each of our parsers gives a result or a refusal, and never a traceback."""

import gzip
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import studio
from studio.data.gallery import GALLERY_DIR
from studio.evaluation.pairs_file import read_pairs
from studio.faces.pts import read_pts
from studio.models.code_file import read_codes
from studio.training.presets import checked, parse_change, preset_path, read_preset
from studio.training.sweep import combinations, values_of
from studio.workspace.saved_view import SavedView

SCRAPS = [
    b"",
    b"\n",
    b",",
    b'"',
    b" ",
    b"-",
    b"9" * 30,
    b"nan",
    b"1e999",
    b"[",
    b"{",
    b"=",
    b"\xff",
    b"\0",
    b"\xc2\xb2",
    b"null",
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(SCRAPS)), min_size=1, max_size=3
)


def edited(content, edits):
    for share, length, scrap in edits:
        at = int(share * len(content))
        content = content[:at] + scrap + content[at + length :]
    return content


@pytest.fixture(scope="module")
def samples(tmp_path_factory, tiny_run):
    """For each format: a good file, and how it is read."""
    root, gallery = tmp_path_factory.mktemp("formats"), studio.open_collection()
    for folder in ("celeba/img_align_celeba", "mnist"):
        (root / folder).mkdir(parents=True)
    images, labels = (
        bytes([0, 0, 8, len(shape)]) + np.array(shape, ">u4").tobytes() for shape in ([2, 3, 3], [2])
    )
    contents = {
        "a.pts": (GALLERY_DIR / "01-neutral.pts").read_bytes(),
        "a.toml": preset_path("paper", "dag").read_bytes(),
        "pairs.csv": b"a,b,same,fold\n"
        + b"".join(b"01-neutral.jpg,0%d-smiling.jpg,%d,%d\n" % (n, n % 2, n // 3) for n in range(1, 6)),
        "celeba/identity_CelebA.txt": b"000001.jpg 7\n000002.jpg 8\n",
        "celeba/list_eval_partition.txt": b"000001.jpg 0\n000002.jpg 2\n",
        "celeba/list_attr_celeba.txt": b"2\nBangs Smiling\n000001.jpg -1 1\n000002.jpg 1 1\n",
        "mnist/train-images-idx3-ubyte": images + bytes(18),
        "mnist/train-labels-idx1-ubyte": labels + bytes(2),
        "mnist/t10k-images-idx3-ubyte.gz": gzip.compress(images + bytes(18), mtime=0),
        "mnist/t10k-labels-idx1-ubyte.gz": gzip.compress(labels + bytes(2), mtime=0),
    }
    for name, content in contents.items():
        (root / name).write_bytes(content)
    np.savez_compressed(root / "a.npz", id=np.array(["a", "b"]), code=np.eye(2))
    shutil.copytree(tiny_run / "model", root / "model")
    shutil.copy(next(Path(__file__).parent.glob("fixtures/view-version-1/neighbours*.view")), root / "a.view")
    readers = {
        "a.view": SavedView.read,
        "a.pts": read_pts,
        "a.toml": lambda path: read_preset(path, "dag"),
        "a.npz": read_codes,
        "pairs.csv": lambda path: read_pairs(path, gallery),
    }
    readers |= {name: lambda path: studio.open_collection(path.parent) for name in contents if "/" in name}
    readers |= {"model/config.json": lambda path: studio.load_model(path.parent, "cpu")}
    return {root / name: read for name, read in readers.items()}


@settings(max_examples=600)
@given(data=st.data(), edits=EDITS)
def test_an_edited_file_is_read_or_refused(samples, data, edits):
    path = data.draw(st.sampled_from(list(samples)))
    good = path.read_bytes()
    samples[path](path)
    try:
        path.write_bytes(edited(good, edits))
        with suppress(studio.StudioError):
            samples[path](path)
    finally:
        path.write_bytes(good)


@settings(max_examples=200)
@given(
    st.sampled_from([b"steps=5,10", b"widths=[8,16],[4,8]", b"head=softmax,cosface", b"dropout=.5"]), EDITS
)
def test_a_typed_setting_is_read_or_refused(typed, edits):
    text = edited(typed, edits).decode(errors="replace")
    with suppress(studio.StudioError):
        assert len(checked(dict([parse_change(text)]), "a test", "dag")) == 1
    with suppress(studio.StudioError):
        names = [name for name, _ in combinations(values_of([text], "dag"))]
        assert len(set(names)) == len(names) and not any("/" in name for name in names)
