"""The third-party programs and the model that `real` tests use, from the checkout's .tools/."""

import socket
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / ".tools"
PROGRAM_FOLDERS = (TOOLS / "node_modules" / ".bin", TOOLS / "conda" / "bin")


def tool(name):
    """The path of a program, such as "claude", "sarif-multitool", "go" or "llama-server"."""
    return _first_installed(name, PROGRAM_FOLDERS)


def tiny_model():
    """A GGUF file that tests plumbing. It cannot review code."""
    return _first_installed("SmolLM2-135M-Instruct.gguf", [TOOLS / "models"])


def require_loopback_only():
    """Third-party programs phone home, so they run only where there is nothing to reach."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.fail("This test needs a loopback-only network: .ci/offline .venv/bin/pytest -m real")


def _first_installed(name, folders):
    for folder in folders:
        if (folder / name).exists():
            return folder / name
    pytest.fail(f"{name} is not in .tools/. Install it with: .ci/install-tools")
