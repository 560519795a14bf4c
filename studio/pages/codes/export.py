"""The PNG files that the codes page downloads. Each records the model and the mix, but no file names."""

from pathlib import Path

from studio.faces.photo import save_photo
from studio.faces.sheet import enlarged, sheet, words_cell
from studio.pages.codes.mix import Mix

_MIX_SIDE, _CELL = 512, 128


def export(mix: Mix, folder: Path, name: str) -> Path:
    """`name` is mix, photo, grid or rebuilt."""
    if name == "mix":
        picture, about = enlarged(mix.decoded(), _MIX_SIDE), f"Decoded and enlarged; {_sources(mix)}"
    elif name == "photo":
        picture = mix.on_photo()
        about = f"A photo with only the decoded change applied; {_sources(mix)}"
    elif name == "grid":
        corner = words_cell("Top:\n{}\n\nSide:\n{}".format(*mix.grid_words), _CELL)
        heading = [corner, *(mix.images[index].seen for index in mix.view.axes[0])]
        picture, about = (
            sheet([heading, *mix.grid()], _CELL),
            "Decoded; {} from the top; {} from the side".format(*mix.grid_words),
        )
    else:
        rows = [[image.seen for image in mix.images], [image.reconstruction for image in mix.images]]
        name, picture, about = "rebuilt", sheet(rows, _CELL), "Inputs above their reconstructions"
    path = folder / f"{'flf' if mix.has_dsl else 'codes'}-{name}.png"
    save_photo(picture, path, {"Model": mix.model.name, "Description": about})
    return path


def _sources(mix: Mix) -> str:
    """The values of s are written out, because a letter does not say how s was edited."""
    recipe = mix.recipe()
    if not mix.has_dsl:
        return "; ".join([*(f"{code} from {words}" for code, words in recipe.items()), *mix.changes()])
    values = zip(mix.model.attributes, mix.codes()["s"], strict=True)
    recipe["s"] += f" ({', '.join(f'{name} {value:.2f}' for name, value in values if value)})"
    return "; ".join(f"{code} from {words}" for code, words in recipe.items())
