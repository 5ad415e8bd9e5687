"""Times two jobs in turn, and writes their ratio as a row of a Markdown table."""

import time

SECONDS_PER_ROW = 2
LEAST_ROUNDS = 7
PATIENCE = 8  # the seconds more that those rounds may take


def best_times(*jobs):
    """Each job's best time. They alternate, so that a busy moment hurts all alike."""
    best, rounds = [float("inf")] * len(jobs), 0
    end = time.perf_counter() + SECONDS_PER_ROW
    while time.perf_counter() < end + (PATIENCE if rounds < LEAST_ROUNDS else 0):
        for number, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[number] = min(best[number], time.perf_counter() - start)
        rounds += 1
    return best


def duration(seconds):
    unit, scale = next(
        u for u in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3), ("s", 1)) if seconds * u[1] < 10_000
    )
    value = seconds * scale
    return f"{value:,.{value < 100:d}f} {unit}"


def row(work, ours, other, ratio):
    return f"| {work} | {ours} | {other} | {ratio} |"


def compared(work, ours, peer_name, theirs):
    """A row for two times."""
    ratio = theirs / ours
    words = f"{ratio:.1f}x faster" if ratio >= 1.1 else f"{1 / ratio:.2f}x its time"
    return row(work, duration(ours), f"{peer_name}, {duration(theirs)}", words)


def race(work, job, peer_name, peer, per=1):
    ours, theirs = best_times(job, peer)
    return compared(work, ours / per, peer_name, theirs / per)


def each(function, inputs):
    def job():
        for item in inputs:
            function(item)

    return job
