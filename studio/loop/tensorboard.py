"""Recording a run for TensorBoard, in the run's own folder."""

from importlib.util import find_spec
from pathlib import Path

from studio.errors import StudioError
from studio.faces.photo import load_photo

FOLDER = "tensorboard"


def check_log(log: str | None) -> bool:
    """Whether TensorBoard was asked for. It refuses what cannot be done, before any slow work."""
    if log is not None and log.lower() != "tensorboard":
        raise StudioError(f"There is no log {log!r}: choose tensorboard, or leave it out.")
    if log and not find_spec("tensorboard"):
        raise StudioError("TensorBoard is not installed: run `pip install tensorboard`.")
    return bool(log)


class TensorBoard:
    def __init__(self, run: Path, steps_done: int) -> None:
        from accelerate.tracking import TensorBoardTracker

        # What a killed run recorded after its last save is hidden.
        self.run, self.tracker = run, TensorBoardTracker(FOLDER, run, purge_step=steps_done + 1)
        self.tracker.start()

    def record(self, numbers: dict[str, float], step: int) -> None:
        grouped = {
            name.replace(": ", "/") if ": " in name else f"training/{name}": n for name, n in numbers.items()
        }
        self.tracker.log(grouped, step)

    def record_pictures(self, step: int) -> None:
        pictures = {
            path.stem: load_photo(path)[None] for path in self.run.glob("*.png") if path.stem != "curves"
        }
        self.tracker.log_images(pictures, step, dataformats="NHWC")
