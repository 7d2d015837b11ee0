"""Evaluates an integrand on replicated nets, in blocks that fit the cache.

The blocks depend on the problem alone. Workers take runs of whole blocks, so the
integrand sees the same arrays, and gives the same bits, however many workers there are.
"""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from .. import _checks
from .._blas import one_blas_thread
from .._inputs import Gaussian
from .._parallel import run_tasks
from .blocks import Blocks
from .digits import Words
from .integrand import MAX_MAGNITUDE, Integrand, Outputs, same_outputs
from .nets import Nets
from .tally import PIECES, POINTS, REPLICATES, Tally, join, tally

BLOCK_VALUES = 2**17
BLOCK_ROWS = 2**13
# Short replicates share a block, up to a size that still leaves blocks for workers.
SHARED_ROWS = 2**11
# Each block reads a normal vector's d × d matrix once, which this many rows pay for.
GAUSSIAN_ROWS = 2**8
TASK_VALUES = 2**24
TASKS_PER_WORKER = 8
MAX_TASKS_PER_REPLICATE = 2**10
MAX_ESTIMATES = 1_000_000


@dataclass(frozen=True)
class Sampler:
    integrand: Integrand
    randomization: str
    keys: Words
    workers: int

    def run(
        self, start: int, count: int, advance: Callable[[int], object]
    ) -> tuple[Tally, Outputs]:
        """Tally `count` points of every replicate, and say what form a value has."""
        group, rows = self._block_shape(count)
        span = self._points_per_task(count, rows)
        piece = max(1, count // PIECES)
        tasks = [
            (self.keys[r : r + group], first, span, rows, piece)
            for r in range(0, len(self.keys), group)
            for first in range(start, start + count, span)
        ]
        done = {}
        # One worker would mean this process, even where a cluster is configured.
        workers = min(self.workers, max(2, len(tasks)))
        results = run_tasks(self._task, tasks, workers=workers, prefer="threads")
        with one_blas_thread(), closing(results):
            for index, result in results:
                done[index] = result
                advance(len(tasks[index][0]) * span)
        outputs = same_outputs({found for _, found in done.values()})
        spans = count // span
        replicates = [
            join([done[first + s][0] for s in range(spans)], POINTS)
            for first in range(0, len(tasks), spans)
        ]
        return join(replicates, REPLICATES), outputs

    def _block_shape(self, count: int) -> tuple[int, int]:
        """How many replicates share a block, and how many rows each of them has."""
        inputs = self.integrand.inputs
        rows = min(BLOCK_ROWS, _power_of_two(BLOCK_VALUES // inputs.dimension))
        if isinstance(inputs, Gaussian):
            rows = max(rows, GAUSSIAN_ROWS)
        return max(1, min(rows, SHARED_ROWS) // count), min(rows, count)

    def _points_per_task(self, count: int, rows: int) -> int:
        """Few enough to keep every worker busy and the progress bar moving."""
        share = count * len(self.keys) // (TASKS_PER_WORKER * self.workers)
        share = min(share, TASK_VALUES // self.integrand.inputs.dimension)
        fewest = max(rows, count // MAX_TASKS_PER_REPLICATE)
        return min(_power_of_two(max(share, fewest)), count)

    @one_blas_thread()
    def _task(
        self, keys: Words, start: int, span: int, rows: int, piece: int
    ) -> tuple[Tally, Outputs]:
        """Tally `span` points from `start`, `rows` to a block and `piece` to a sum."""
        d = self.integrand.inputs.dimension
        # Once it has freed a large array, glibc stops returning smaller ones to the
        # system. Otherwise f's temporaries can fault in afresh for every block.
        np.empty(16 * BLOCK_VALUES)
        nets = Nets(keys, d, (start + span - 1).bit_length(), self.randomization)
        blocks = Blocks(nets, rows)
        tallies, found = [], set()
        for first in range(start, start + span, rows):
            values, outputs = self.integrand(blocks.at(first))
            estimates = values[0].size * len(self.keys)
            _checks.count(estimates, "outputs × replicates", limit=MAX_ESTIMATES)
            by_output = values.T.copy().reshape(-1, len(keys), rows)
            block = tally(by_output, min(piece, rows))
            if not block.magnitude.max() < MAX_MAGNITUDE:
                # f may have overwritten its points, so they are drawn again.
                raise self.integrand.bad_value(blocks.at(first), values)
            tallies.append(block)
            found.add(outputs)
        outputs = same_outputs(found)
        return join(tallies, POINTS, max(1, span // piece)), outputs


def _power_of_two(limit: int) -> int:
    """The largest power of two up to `limit`, and at least 1."""
    return 1 << max(0, limit.bit_length() - 1)
