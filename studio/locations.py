"""Where the studio keeps its files."""

import os
from functools import cache
from importlib.resources import files
from pathlib import Path


def cache_dir() -> Path:
    if chosen := os.environ.get("STUDIO_CACHE"):
        return Path(chosen).expanduser()
    import platformdirs  # late: training hosts may lack it

    return platformdirs.user_cache_path("disentangle-studio", appauthor=False)


@cache
def shipped_models_dir() -> Path:
    return Path(str(files("studio_checkpoints")))
