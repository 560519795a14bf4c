"""Fits the gallery's default UMAP for each code of the default models."""

import numpy as np

from studio.explore.gallery_maps import GALLERY_MAPS
from studio.explore.nearest import neighbour_graph
from studio.explore.projection import MapSettings, fit_projection
from studio.progress import silent
from studio.workspace.workspace import APP_MODELS, Workspace


def main() -> None:
    workspace, settings = Workspace(shipped=APP_MODELS), MapSettings()
    encoded = map(workspace.encoded, range(len(workspace.encoders)))
    spaces = {each.spaces.digest(c): each.spaces.members(c) for each in encoded for c in each.code_names}
    np.savez_compressed(
        GALLERY_MAPS,
        distances=[
            1 - neighbour_graph(each, settings.n_neighbors - 1, silent)[1] for each in spaces.values()
        ],
        points=[fit_projection(each, settings, use_shipped=False).points for each in spaces.values()],
    )


if __name__ == "__main__":
    main()
