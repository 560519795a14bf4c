import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import studio
from studio.faces.photo import load_photo, save_photo
from studio.faces.shape import eye_span

pillow_heif.register_heif_opener()


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def grey16(image):
    return Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257)


FORMS = {
    "JPEG": lambda image: encoded(image, "JPEG", quality=95),
    "WebP": lambda image: encoded(image, "WEBP", quality=95),
    "TIFF": lambda image: encoded(image, "TIFF"),
    "BMP": lambda image: encoded(image, "BMP"),
    "HEIC": lambda image: encoded(image, "HEIF", quality=90),
    "CMYK JPEG": lambda image: encoded(image.convert("CMYK"), "JPEG", quality=95),
    "palette PNG": lambda image: encoded(image.quantize(), "PNG"),
    "alpha PNG": lambda image: encoded(image.convert("RGBA"), "PNG"),
    "grey PGM": lambda image: encoded(image.convert("L"), "PPM"),
    "grey 16-bit PNG": lambda image: encoded(grey16(image), "PNG"),
    "grey 16-bit TIFF": lambda image: encoded(grey16(image), "TIFF"),
    "grey 16-bit PGM": lambda image: encoded(grey16(image), "PPM"),
    "open file": lambda image: io.BytesIO(encoded(image, "PNG")),
    "PIL image": lambda image: image,
    "float array": lambda image: np.asarray(image) / 255,
    "16-bit array": lambda image: np.asarray(image).astype(np.uint16) * 257,
    "grey array": lambda image: np.asarray(image.convert("L")),
}


@pytest.fixture(scope="module")
def clean(face):
    return studio.load_face(face.image)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_face_of_the_clean_photo(form, clean):
    picture = Image.fromarray(clean.image)
    found = studio.load_face(FORMS[form](picture))
    expected = np.asarray(picture.convert("L").convert("RGB") if "grey" in form else picture)
    assert np.abs(found.image - expected.astype(float)).mean() < 3
    assert np.linalg.norm(found.landmarks - clean.landmarks, axis=1).mean() < 0.01 * eye_span(clean.landmarks)


# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    2: np.fliplr,
    3: lambda pixels: np.rot90(pixels, 2),
    4: np.flipud,
    5: lambda pixels: pixels.transpose(1, 0, 2),
    6: np.rot90,
    7: lambda pixels: np.rot90(pixels, 2).transpose(1, 0, 2),
    8: lambda pixels: np.rot90(pixels, -1),
}


@pytest.mark.parametrize("kind", ["JPEG", "HEIF", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_a_rotated_phone_photo_comes_out_upright(kind, orientation, face):
    upright = face.image[::4, :320:4]
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = encoded(Image.fromarray(STORED[orientation](upright)), kind, exif=exif.tobytes())
    assert np.abs(load_photo(file) - upright.astype(float)).mean() < 6


def test_transparent_parts_are_white():
    pixels = np.array([[[10, 20, 30, 0], [10, 20, 30, 255]]], np.uint8)
    assert load_photo(encoded(Image.fromarray(pixels), "PNG")).tolist() == [[[255] * 3, [10, 20, 30]]]


def test_a_white_drawing_on_a_transparent_ground_does_not_vanish():
    pixels = np.array([[[255, 255, 255, 0], [255, 255, 255, 51], [250, 250, 250, 255]]], np.uint8)
    assert load_photo(encoded(Image.fromarray(pixels), "PNG")).tolist() == [[[0] * 3, [51] * 3, [250] * 3]]


@pytest.mark.parametrize("form", ["JPEG", "WebP", "TIFF", "BMP", "HEIC", "alpha PNG", "grey PGM"])
def test_a_file_cut_short_is_refused_by_name(form, face, tmp_path):
    whole = FORMS[form](Image.fromarray(face.image))
    (tmp_path / "cut.img").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(studio.StudioError, match=r"cut\.img is (damaged|not a readable)"):
        load_photo(tmp_path / "cut.img")


@pytest.mark.parametrize("side", [12_500, 100_000])
def test_a_photo_past_the_limit_is_refused_from_its_header(side):
    file = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    file[16:24] = struct.pack(">II", side, side)
    file[29:33] = struct.pack(">I", zlib.crc32(file[12:29]))
    with pytest.raises(studio.StudioError, match="150 megapixels"):
        load_photo(bytes(file))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("no-such.jpg", r"no-such\.jpg does not exist"),
        (".", "is a folder"),
        (b"", "not a readable photo"),
        (7, "not a photo"),
        (np.zeros((3, 9, 9)), "has shape"),
        (np.full((9, 9), np.nan), "values outside"),
    ],
)
def test_what_is_no_photo_is_refused(source, message):
    with pytest.raises(studio.StudioError, match=message):
        load_photo(source)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.sampled_from(["JPEG", "PNG", "TIFF", "BMP", "WEBP"]), st.integers(0, 200), st.binary(max_size=4))
def test_a_corrupted_file_gives_pixels_or_a_refusal(kind, place, noise):
    whole = encoded(Image.radial_gradient("L").resize((32, 32)).convert("RGB"), kind)
    try:
        image = load_photo(whole[:place] + noise + whole[place + len(noise) :], "broken")
    except studio.StudioError as error:
        assert "broken" in str(error)
    else:
        assert (image.dtype, image.shape[2]) == (np.uint8, 3)


def test_a_failed_save_keeps_the_old_file_and_leaves_no_other(face, tmp_path, monkeypatch):
    def fill_the_disk(image, path, **options):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "out.png").write_bytes(b"old")
    monkeypatch.setattr(Image.Image, "save", fill_the_disk)
    with pytest.raises(studio.StudioError, match=r"out\.png \(No space"):
        save_photo(face.image, tmp_path / "out.png")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
