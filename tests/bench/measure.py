"""Times two jobs in turn, and writes their ratio as a row of a Markdown table."""

import time

SECONDS_PER_ROW = 3
LEAST_ROUNDS = 7


def best_times(*jobs):
    """Each job's best time. They alternate, so that a busy moment hurts all alike."""
    best, rounds = [float("inf")] * len(jobs), 0
    end = time.perf_counter() + SECONDS_PER_ROW
    while rounds < LEAST_ROUNDS or time.perf_counter() < end:
        for number, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[number] = min(best[number], time.perf_counter() - start)
        rounds += 1
    return best


def duration(seconds):
    unit, scale = next(
        u for u in (("ns", 1e9), ("µs", 1e6), ("ms", 1e3)) if seconds * u[1] < 10_000
    )
    value = seconds * scale
    return f"{value:,.{value < 100:d}f} {unit}"


def row(work, ours, other, ratio, target, met):
    return f"| {work} | {ours} | {other} | {ratio} | {target}{'' if met else ': missed'} |"


def faster(work, job, peer_name, peer, target, per=1):
    ours, theirs = best_times(job, peer)
    other = f"{peer_name}, {duration(theirs / per)}"
    ratio = theirs / ours
    return row(
        work, duration(ours / per), other, f"{ratio:.1f}x faster", f"{target}x", ratio >= target
    )


def within(work, job, base_name, base, target, per=1):
    ours, theirs = best_times(job, base)
    other = f"{base_name}, {duration(theirs / per)}"
    ratio = ours / theirs
    return row(
        work, duration(ours / per), other, f"{ratio:.2f}x its time", f"{target}x", ratio <= target
    )


def each(function, inputs):
    def job():
        for item in inputs:
            function(item)

    return job
