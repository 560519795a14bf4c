import pytest

import studio
from studio.data.gallery import GALLERY_DIR


@pytest.fixture(scope="module")
def portraits():
    return studio.load_model("flf-portraits", "cpu")


@pytest.fixture(scope="module")
def me():
    return studio.load_face(GALLERY_DIR / "30-neutral.jpg")
