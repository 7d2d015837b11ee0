"""Timing, peak memory and tables for the benchmarks."""

import subprocess
import sys
import time

DISCREPANCIES = {"l1": "ℓ1", "l2": "ℓ2", "linf": "ℓ∞", "hotelling": "Hotelling"}


def seconds(*calls, budget=1.0):
    """The best time of each call. They take turns for about `budget` seconds each."""
    best = [float("inf")] * len(calls)
    spent = [0.0] * len(calls)
    while min(spent) < budget:
        for i, call in enumerate(calls):
            if spent[i] < budget:
                start = time.perf_counter()
                call()
                elapsed = time.perf_counter() - start
                best[i] = min(best[i], elapsed)
                spent[i] += elapsed
    return best[0] if len(calls) == 1 else best


def in_new_process(code):
    """The wall time in seconds and the peak memory in MB of a Python program."""
    # Unlike ru_maxrss, VmHWM doesn't inherit the parent's peak.
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", code + report], text=True)
    return time.perf_counter() - start, int(output.split()[-1]) / 1024


def duration(value):
    unit, scale = next(
        pair
        for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)]
        if value >= pair[1]
    )
    return f"{_three_digits(value / (scale or 1e-9))}\N{NO-BREAK SPACE}{unit}"


def ratio(value, target=None):
    """A speed-up, marked when it misses its target."""
    return mark(f"{_three_digits(value)}×", target is None or value >= target)


def mark(text, met):
    return text if met else f"**{text}\N{NO-BREAK SPACE}(miss)**"


def table(caption, rows):
    """Markdown for a list of dicts with the same keys."""
    lines = [rows[0].keys(), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    body = "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
    return f"{caption}\n\n{body}\n"


def _three_digits(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
