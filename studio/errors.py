"""The errors that the studio raises for input that it cannot use."""


class StudioError(Exception):
    """Input that the studio cannot use. The message names the input and the remedy."""


class NoFaceError(StudioError):
    """A readable photo in which the detector finds nobody."""


def check_size(name: object, size: int, limit: int, kind: str) -> None:
    if size > limit:
        raise StudioError(
            f"{name} is past the limit of {limit // 10**6:,} MB for {kind}: check that it is the right file."
        )
