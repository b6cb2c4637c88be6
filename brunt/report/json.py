"""A report as JSON."""

import json

from pydantic import BaseModel


def render_json(report: BaseModel) -> str:
    # All in ASCII, so that no character in it can hide or steer a terminal, and with no `##[`,
    # which a CI runner would take for a command.
    text = json.dumps(report.model_dump(mode="json"), indent=2)
    return text.replace("##[", "#\\u0023[") + "\n"
