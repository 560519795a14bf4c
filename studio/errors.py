"""The errors that the studio raises for input that it cannot use, and its warnings."""

import warnings


class StudioError(Exception):
    """Input that the studio cannot use. The message names the input and the remedy."""


class NoFaceError(StudioError):
    """A readable photo in which the detector finds nobody."""


class DarkPhotoError(NoFaceError):
    """A photo with too few levels of brightness to show anybody."""


class StudioWarning(UserWarning):
    """Input that the studio can use, but that may not be what the user meant."""


def warn(message: str) -> None:
    warnings.warn(message, StudioWarning, stacklevel=2)


def check_size(name: object, size: int, limit: int, kind: str) -> None:
    if size > limit:
        raise StudioError(
            f"{name} is past the limit of {limit // 10**6:,} MB for {kind}: check that it is the right file."
        )
