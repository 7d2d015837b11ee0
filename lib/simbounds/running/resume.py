"""Decides whether a call continues the campaign in a checkpoint."""

from dataclasses import replace

import numpy as np

from .. import _checks
from .checkpoint import Campaign, Checkpoint
from .outputs import Outputs


def resume(
    checkpoint: Checkpoint, asked: Campaign, outputs: Outputs, *, seeded: bool
) -> Campaign:
    """Load the finished runs into `outputs`, and return the campaign to run."""
    stored = checkpoint.read_campaign()
    if stored is None:
        checkpoint.write_campaign(asked)
        return asked
    asked = _in_stored_order(asked, stored)
    if difference := _difference(asked, stored, seeded=seeded):
        raise ValueError(
            f"checkpoint {checkpoint.path} holds another campaign: {difference}. "
            "It was left as it is; give another path to start a new campaign"
        )
    for run in checkpoint.read_runs():
        outputs.add(*run)
    campaign = replace(stored, points=asked.points)
    if len(asked.points) > len(stored.points):
        checkpoint.write_campaign(campaign)
    elif not outputs.finished.all():
        checkpoint.keep_campaign()
    return campaign


def _in_stored_order(asked: Campaign, stored: Campaign) -> Campaign:
    if not asked.names or sorted(asked.names) != sorted(stored.names or ()):
        return asked
    order = [asked.names.index(name) for name in stored.names or ()]
    return replace(asked, points=asked.points[:, order], names=stored.names)


def _difference(asked: Campaign, stored: Campaign, *, seeded: bool) -> str | None:
    if asked.names and stored.names and asked.names != stored.names:
        return f"its points have the columns {list(stored.names)}"
    if asked.points.shape[1] != stored.points.shape[1]:
        return f"its points have dimension {stored.points.shape[1]}"
    shared = min(len(asked.points), len(stored.points))
    differ = asked.points[:shared] != stored.points[:shared]
    if differ.any():
        return (
            f"its points differ in {_checks.first_rows(differ)} "
            "(new points must follow the old ones, which must keep every digit)"
        )
    if asked.streams.paired != stored.streams.paired:
        return f"it has paired={stored.streams.paired}"
    if seeded and not np.array_equal(asked.streams.seed, stored.streams.seed):
        return "it has another seed (rng=None resumes with that one)"
    return None
