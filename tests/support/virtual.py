"""A clock that jumps instead of waiting, and a scripted provider to run the client on it."""

import asyncio
import selectors
from dataclasses import replace

import anyio
from pydantic import BaseModel

from brunt.providers.base import Provider, ProviderOptions, Reply, Request
from brunt.providers.client import Client, RequestFailed


class Findings(BaseModel):
    findings: list[str]


EMPTY = '{"findings": []}'
REQUEST = Request("Review this.", "x = 1", Findings.model_json_schema())


class _JumpingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits, and no timer is set"
        self.now += timeout + 1e-7
        return super().select(0)


def _jumping_loop():
    selector = _JumpingSelector()
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    return loop


def run(function, *args):
    """Run a coroutine function in virtual time, which starts at 0."""
    return anyio.run(function, *args, backend_options={"loop_factory": _jumping_loop})


class Scripted(Provider):
    """`script(prompt)` gives the seconds that an attempt takes, and its text, Reply or error."""

    name = "scripted"
    destination = "script"

    def __init__(self, script=lambda prompt: (1, EMPTY), **options):
        super().__init__(ProviderOptions({}, **options))
        self.script = script
        self.prompts, self.times = [], []
        self.busy = self.peak = self.opened = self.closed = 0

    async def open(self):
        self.opened += 1
        await anyio.sleep(0.001)

    async def close(self):
        self.closed += 1

    async def complete(self, request, attempt):
        self.prompts.append(request.prompt)
        self.times.append(anyio.current_time())
        seconds, outcome = self.script(request.prompt)
        takes_a_slot = seconds >= 0.1  # a rejection is quicker
        self.busy += takes_a_slot
        self.peak = max(self.peak, self.busy)
        try:
            await anyio.sleep(seconds)
        finally:
            self.busy -= takes_a_slot
        if isinstance(outcome, Exception):
            raise outcome
        return Reply(outcome) if isinstance(outcome, str) else outcome


def client_for(provider, **settings):
    defaults = {"concurrency": None, "retries": 9, "timeout": None, "max_cost": None}
    return Client(provider, **defaults | settings)


def request(prompt):
    return replace(REQUEST, prompt=prompt)


async def ask_all(client, prompts, priorities=None, **options):
    """Each prompt's answer or RequestFailed, asked all at once."""
    outcomes = [None] * len(prompts)

    async def ask(index):
        priority = priorities[index] if priorities else 0
        try:
            outcomes[index] = await client.ask(
                request(prompts[index]), Findings, priority=priority, **options
            )
        except RequestFailed as failure:
            outcomes[index] = failure

    async with anyio.create_task_group() as group:
        for index in range(len(prompts)):
            group.start_soon(ask, index)
    return outcomes


def scan(client, prompts, priorities=None, **options):
    """Use the client once, in virtual time. Gives the outcomes and the seconds that it took."""

    async def whole():
        async with client:
            return await ask_all(client, prompts, priorities, **options), anyio.current_time()

    return run(whole)
