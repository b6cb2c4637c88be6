"""Each provider, opened against something that answers or fails on demand."""

import json
import os
import shlex
from contextlib import asynccontextmanager
from pathlib import Path

from benchmarks.standin import MODEL, Simulator
from brunt.providers.base import ProviderOptions, Request
from brunt.providers.choose import create_provider
from tests.support.cli_api import CliApi
from tests.support.clouds import CLOUDS, with_key
from tests.support.processes import write_program
from tests.support.tools import require_loopback_only, tool

SCHEMA = {
    "type": "object",
    "properties": {"findings": {"type": "array", "items": {"type": "string"}}},
    "required": ["findings"],
    "additionalProperties": False,
}
REQUEST = Request("Review this change.", "=== a.py\n1+|naïve = 1\n", SCHEMA)
CLI_MODELS = {
    "claude-cli": "claude-sonnet-5-6",
    "codex-cli": "gpt-6.2-sol",
    "gemini-cli": "gemini-3.8-flash",
}
# What the pinned CLIs printed for each of CliApi's faults, less timings and stack frames.
RECORDED = json.loads(Path(__file__).with_name("cli_output.json").read_text())


@asynccontextmanager
async def opened(name, env, model=None, **options):
    provider = create_provider(name, ProviderOptions({**os.environ, **env}, model, **options))
    try:
        await provider.open()
        yield provider
    finally:
        await provider.close()


def program_of(name):
    return name.removesuffix("-cli")


def replaying(name, folder, stdout="", stderr="", status=0):
    """Variables under which a CLI provider finds a program that prints just this."""
    script = f"printf %s {shlex.quote(stdout)}; printf %s {shlex.quote(stderr)} >&2; exit {status}"
    write_program(folder / program_of(name), script)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


def with_real_cli(name, api):
    """Variables under which a CLI provider runs the real program against the stand-in."""
    require_loopback_only()
    return api.env | {"PATH": f"{tool(program_of(name)).parent}{os.pathsep}{os.environ['PATH']}"}


@asynccontextmanager
async def over_http(name, fault, folder):
    context = 1 if fault == "too-long" else 200_000
    speedup = 0.01 if fault == "stall" else 1000
    injected = None if fault in ("stall", "too-long") else fault
    with Simulator(speedup, context=context, fault=lambda _: injected) as api:
        env = {
            "ANTHROPIC_API_KEY": "made-up",
            "ANTHROPIC_BASE_URL": api.url,
            "OPENAI_BASE_URL": f"{api.url}/v1",
            "OLLAMA_HOST": api.url,
        }
        env = with_key(name, api.url) if name in CLOUDS else env
        async with opened(name, env, MODEL) as provider:
            yield provider


def over_script(name, fault, folder):
    script = {
        None: """echo '{"findings": []}'""",
        "prose": "echo It seems fine.",
        "500": "echo the server is down >&2; exit 1",
        "stall": 'case "$*" in *status) exit; esac; sleep 600',
    }[fault]
    program = write_program(folder / program_of(name), script)
    env = {"BRUNT_COMMAND": str(program), "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    return opened(name, env)


def over_recording(name, fault, folder):
    if fault == "stall":
        return over_script(name, fault, folder)
    return opened(name, replaying(name, folder, **RECORDED[name][fault or "ok"]), CLI_MODELS[name])


@asynccontextmanager
async def over_real_cli(name, fault, folder):
    with CliApi(fault) as api:
        env = with_real_cli(name, api)
        if fault == "no-login":
            env = {key: value for key, value in env.items() if not key.endswith("_KEY")}
        async with opened(name, env, CLI_MODELS[name]) as provider:
            yield provider
