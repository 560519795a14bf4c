"""Runs commands that are killed, or find the disk full, and then lets them finish. `test_mishaps.py` judges.

Each attempt is a fork, so that the libraries are imported once.
"""

import json
import os
import random
import resource
import signal
import sys
import traceback

import torch._dynamo  # noqa: F401 (the optimisers would import it in every fork)

import studio.figures
import studio.training.train  # noqa: F401
from studio.cli import app
from studio.errors import StudioError

KILLED, REFUSED, CRASHED = -signal.SIGKILL, 1, 2


def attempt(command, kill_at=None, room=None):
    """It is killed at its `kill_at`-th change to the disk, or may write no file larger than `room` bytes."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    changes = 0

    def count(event, arguments):
        nonlocal changes
        writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (writing or event in ("os.rename", "sqlite3.connect")) and (changes := changes + 1) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.stdout = sys.stderr = open(os.devnull, "w")  # noqa: SIM115, PTH123
    sys.addaudithook(count)
    if room:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    try:
        app(command, standalone_mode=False)
        os._exit(0)
    except StudioError:
        os._exit(REFUSED)
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
        os._exit(CRASHED)


if __name__ == "__main__":
    rng, endings = random.Random(0), {}
    for name, command in json.loads(sys.argv[1]).items():
        endings[name] = [attempt(command, room=room) for room in (100, 3000, 30_000)]
        for tries in range(1, 100):
            endings[name].append(attempt(command, kill_at=rng.randint(1, 5 * tries)))
            if endings[name][-1] != KILLED:
                break
    print(json.dumps(endings))
