"""Fetching dlib's own landmark model. Nothing calls this until the user asks."""

import bz2
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from studio.atomic import replacing
from studio.errors import StudioError
from studio.faces import landmark_model
from studio.progress import Progress, silent

URL = f"https://dlib.net/files/{landmark_model.FULL_NAME}.bz2"
ARCHIVE_SHA256 = "7d6637b8f34ddb0c1363e09a4628acb34314019ec3566fd66b80c04dda6980f5"


class _PoochProgress:
    """Passes pooch's progress on to ours, through the methods that pooch expects of a progress bar."""

    total = 0

    def __init__(self, progress: Progress) -> None:
        self.progress, self.done = progress, 0

    def update(self, amount: int) -> None:
        self.done += amount
        self.progress("Downloading, in kB", self.done // 1000, self.total // 1000)

    def reset(self) -> None:
        self.done = 0

    def close(self) -> None:
        """The caller closes its own bar."""


def download_landmarks(progress: Progress = silent) -> Path:
    import pooch  # Imported late, as training hosts may lack it.

    path = landmark_model.downloaded_path()
    pooch.get_logger().setLevel("WARNING")
    with TemporaryDirectory() as folder:
        try:
            downloader = pooch.HTTPDownloader(progressbar=_PoochProgress(progress), chunk_size=2**18)
            archive = pooch.retrieve(URL, ARCHIVE_SHA256, path=folder, downloader=downloader)
        except ValueError as error:
            raise StudioError(f"The download from {URL} has the wrong checksum: try again later.") from error
        except OSError as error:
            raise StudioError(
                f"Cannot download {URL}: check the connection, or unpack a copy of that file to {path}."
            ) from error
        with replacing(path) as draft, bz2.open(archive) as packed, draft.open("wb") as unpacked:
            shutil.copyfileobj(packed, unpacked)
    return path
