"""Options that several commands share."""

from typing import Annotated

import typer

DATA_HELP = (
    "A folder of photos, a table of paths and labels, a public data set, a prepared folder, "
    "'gallery' or 'sprites'."
)
MODEL_HELP = "A shipped name, a checkpoint or run folder, hf:NAME, FILE.py:NAME, or a file of codes."

Data = Annotated[str, typer.Option("--data", metavar="DATA", help=DATA_HELP)]
Device = Annotated[
    str | None,
    typer.Option(
        "--device", metavar="DEVICE", help="cpu, cuda, cuda:1 or mps. By default, CUDA if it works."
    ),
]
Target = Annotated[
    str | None,
    typer.Option(
        "--target",
        metavar="COLUMN",
        help="The column that names each person or class. FLF's y may be several.",
    ),
]
Attributes = Annotated[
    str | None, typer.Option("--attributes", metavar="COLUMNS", help="The columns of FLF's s, with commas.")
]
Method = Annotated[str, typer.Argument(metavar="METHOD", help="dag or flf.")]
Preset = Annotated[
    str | None,
    typer.Option(
        "--preset",
        metavar="NAME|FILE",
        help="small (the default), paper, smoke, a TOML file, or see `studio preset -h`.",
    ),
]
Init = Annotated[str | None, typer.Option("--init", metavar="MODEL", help="Fine-tune this model.")]
Align = Annotated[
    str | None,
    typer.Option(
        "--align", metavar="face|head|resize", help="head is wider than face; resize is for what is no face."
    ),
]
Regions = Annotated[
    str | None, typer.Option("--regions", metavar="LIST", help="Some of jaw,brows,eyes,nose,mouth.")
]
Keep = Annotated[
    str | None,
    typer.Option(
        "--keep",
        metavar="LIST",
        help="What stays as in the first photo: pose, expression or pose,expression.",
    ),
]
Tem = Annotated[bool, typer.Option("--tem", help="Take each photo's landmarks from the .tem file beside it.")]
Format = Annotated[str, typer.Option("--format", metavar="SUFFIX", help="png, jpg, webp, tif or bmp.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace files of the same names.")]
