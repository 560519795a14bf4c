"""`studio encode`."""

from pathlib import Path
from typing import Annotated

import typer

from studio.cli.options import DATA_HELP, Device
from studio.cli.terminal import progress_bar, say
from studio.errors import StudioError


def encode(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="A shipped name, a checkpoint or run folder, hf:NAME or FILE.py:NAME."
        ),
    ],
    data: Annotated[str, typer.Argument(metavar="DATA", help=DATA_HELP)],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="CODES.npz", help="The file to write.")],
    device: Device = None,
) -> None:
    """Write the codes of every image: an array per code, with `id` and `path`."""
    if out.suffix.lower() != ".npz":
        raise StudioError(f"Cannot save {out}: end its name in .npz.")
    from studio.atomic import check_no_input, replacement_note
    from studio.data.collection import input_files
    from studio.data.opening import open_collection
    from studio.data.preprocess import preprocess
    from studio.models.code_file import write_codes
    from studio.models.encoder import cached_codes
    from studio.models.model import load_model

    collection, encoder = open_collection(data), load_model(model, device).encoder
    check_no_input([out], input_files(collection))
    replaced = replacement_note(out)
    with progress_bar() as progress:
        aligned = preprocess(
            collection, encoder.preprocessing_for(collection), progress, remedy=encoder.for_other_images
        )
        say(aligned.summary())
        codes = (
            cached_codes(encoder, aligned, progress)
            if encoder.foreign
            else encoder.encode(aligned, progress=progress)
        )
        write_codes(out, codes, aligned.collection)
    say(f"Wrote {out}: {', '.join(codes)}.{replaced}")
