"""The built-in composite faces. Each photo has its landmarks beside it."""

from pathlib import Path

GALLERY_DIR = Path(__file__).with_name("composites")
LIT_DIR = Path(__file__).with_name("lit_composites")  # a few of them, relit from different sides
GALLERY_TABLE = GALLERY_DIR / "gallery.csv"
TERMS = "Composites of the Face Research Lab London Set (DeBruine and Jones, 2017): CC BY 4.0."


def gallery_photos() -> list[Path]:
    return sorted(GALLERY_DIR.glob("*.jpg"))
