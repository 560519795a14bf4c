import time

import numpy as np


def median_seconds(jobs, rounds):
    """Each job's median time. They take turns, so that a busy moment slows them all alike."""
    times = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: float(np.median(taken[1:])) for name, taken in times.items()}


def seconds(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def span(seconds):
    return f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.02)}f} ms"


def row(measure, ours, peer="", result="", target="", met=True):
    return f"| {measure} | {ours} | {peer} | {result} | {target}{'' if met else ': **missed**'} |"


def faster(measure, ours, peer, theirs, at_least):
    ratio = theirs / ours
    return row(
        measure,
        span(ours),
        f"{peer}, {span(theirs)}",
        f"{ratio:.3g} times as fast",
        f"{at_least}",
        ratio >= at_least,
    )


def slower(measure, ours, peer, theirs, at_most):
    ratio = ours / theirs
    return row(
        measure,
        span(ours),
        f"{peer}, {span(theirs)}",
        f"{ratio:.3g} times as long",
        f"{at_most}",
        ratio <= at_most,
    )


def within(measure, ours, limit):
    return row(measure, span(ours), target=f"under {span(limit)}", met=ours < limit)
