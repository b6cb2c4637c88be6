"""Changes loaded from real repositories, without a reviewer."""

import os

from brunt.pipeline.job import Target, prepare


def load(folder, range_="master..HEAD", **target):
    if target.get("staged") or "patch" in target:
        range_ = None
    return prepare(Target(folder, range_, **target), {"provider": "rules"}, dict(os.environ)).change


def edits(change):
    """Each reviewable file's added and removed rows."""
    return {
        file.path: [tuple(file.rows[index]) for index in file.changed]
        for file in change.files
        if file.changed
    }


def unread(change):
    return {path: (each.state, each.reason) for path, each in change.unread.items()}
