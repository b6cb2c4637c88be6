"""A GGUF model on this machine, run by llama.cpp in a worker that lives as long as the scan."""

import json
import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream

from brunt.errors import BruntError, how_to_install
from brunt.processes import end_program, start_program
from brunt.providers.apis.endpoint import Endpoint
from brunt.providers.apis.openai import OpenAIProvider
from brunt.providers.apis.transport import COMPLAINTS, SYSTEM_ROLE
from brunt.providers.base import Attempt, Fault, ProviderError, ProviderOptions, Reply, Request
from brunt.providers.failures import ApiFailure
from brunt.providers.loose_json import dig, load_json
from brunt.providers.parsing import system_with_schema
from brunt.providers.programs import local_worker
from brunt.text import count, decode, one_line

DEFAULT_MODEL = "unsloth/Qwen3.5-4B-GGUF:Q4_K_M"
MOST_CHARACTERS = 400  # in a string of prose
TOKENS_PER_ITEM = 1024  # room for a finding whose strings are all that long
_CODE = ("code", "search", "replace")  # cut short, it would be wrong code

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(:[\w.-]+)?")


class LocalProvider(OpenAIProvider):
    name = "local"
    concurrency = 1  # one request already uses every core
    timeout = 1800
    metered = False
    is_free = True

    def __init__(self, options: ProviderOptions) -> None:
        if not all(find_spec(module) for module in ("xllamacpp", "huggingface_hub")):
            raise BruntError(f"the local provider needs the local extra; {how_to_install('local')}")
        self._location = _locate(options.model or DEFAULT_MODEL)
        super().__init__(replace(options, model=self._location))
        self._most_items = max(2, options.max_tokens // TOKENS_PER_ITEM)

    def find_endpoint(self, env: Mapping[str, str]) -> Endpoint:
        """The user's variables do not apply. `open` puts in the worker's port and key."""
        return super().find_endpoint({"OPENAI_BASE_URL": "http://127.0.0.1"})

    @property
    def destination(self) -> str:
        return "llama.cpp on this machine"

    async def open(self) -> None:
        # -P keeps the script's folder off sys.path. Download progress goes to our stderr.
        command = [sys.executable, "-P", local_worker.__file__, self._location]
        # Threads that spin while they wait all but stop once the machine has other work.
        env = {"OMP_WAIT_POLICY": "PASSIVE", **self.options.env}
        self._worker = await start_program(command, env=env, stderr=None)
        self.resources.push_async_callback(end_program, self._worker)
        assert self._worker.stdout
        try:
            line = await BufferedByteReceiveStream(self._worker.stdout).receive_until(b"\n", 2**20)
        except anyio.IncompleteRead:
            raise _died(await self._worker.wait()) from None
        greeting = load_json(decode(line))
        if not dig(greeting, str, "url"):
            raise ProviderError(Fault.FATAL, one_line(dig(greeting, str, "error"), 600))
        env = {"OPENAI_BASE_URL": f"{greeting['url']}/v1", "OPENAI_API_KEY": greeting["key"]}
        self.endpoint = super().find_endpoint(env)
        await super().open()

    async def complete(self, request: Request, attempt: Attempt) -> Reply:
        try:
            reply = await super().complete(request, attempt)
        except ProviderError:
            if self._worker.returncode is None:
                raise
            raise _died(self._worker.returncode) from None
        bill = replace(reply.bill, model=self.model)
        if fills_its_list(reply.text, self._most_items):
            why = f"the answer was cut off at {count(self._most_items, 'finding')}"
            raise ProviderError(Fault.CUT_OFF, f"{why}; raise --max-tokens", bill=bill)
        return Reply(without_cut_replacements(reply.text), bill)

    def body(self, request: Request, lacking: frozenset[str]) -> dict[str, Any]:
        schema = bounded(request.schema, self._most_items)
        # llama.cpp holds the model to the schema, but does not show it to the model.
        shown = Request(system_with_schema(request), request.prompt, schema)
        thinks = self.options.effort not in (None, "none")  # on a CPU, that takes minutes
        return super().body(shown, lacking) | {
            "temperature": 0.2,  # above 0, so that a retry or another run can differ
            "chat_template_kwargs": {"enable_thinking": thinks},
        }

    def missing_feature(self, failure: ApiFailure, lacking: frozenset[str]) -> str | None:
        """A model's chat template may have no system role. The schema always stays."""
        return SYSTEM_ROLE if re.search(COMPLAINTS[SYSTEM_ROLE], failure.clues) else None


def bounded(schema: Any, most_items: int) -> Any:
    """The schema with an end to every list and string, which a weak model may never reach."""
    if isinstance(schema, list):
        return [bounded(part, most_items) for part in schema]
    if not isinstance(schema, Mapping):
        return schema
    parts = {
        key: part if key in _CODE else bounded(part, most_items) for key, part in schema.items()
    }
    if schema.get("type") == "array":
        return {"maxItems": most_items} | parts
    if schema.get("type") == "string" and not schema.keys() & {"enum", "const"}:
        return {"maxLength": MOST_CHARACTERS} | parts
    return parts


def fills_its_list(answer: str, most_items: int) -> bool:
    """Whether the bound may have kept findings out. A model that repeats itself had no more."""
    findings = dig(load_json(answer), list, "findings")
    places = {tuple(dig(each, str, key) for key in ("path", "quote", "kind")) for each in findings}
    return len(places) >= most_items


def without_cut_replacements(answer: str) -> str:
    """A replacement that reaches the bound may stop in mid-line, so it is not offered."""
    parsed = load_json(answer)
    findings = dig(parsed, list, "findings")
    cut = [each for each in findings if len(dig(each, str, "replacement")) >= MOST_CHARACTERS]
    for each in cut:
        each["replacement"] = ""
    return json.dumps(parsed) if cut else answer


def _locate(model: str) -> str:
    """An absolute path, or a Hugging Face name. The spelling decides, not what a folder holds."""
    if _HUB_NAME.fullmatch(model) and not model.lower().endswith(".gguf"):
        return model
    path = Path(model).expanduser().absolute()
    if not path.is_file():
        raise BruntError(
            f"there is no model file at {one_line(str(path))}; give --model the path of a GGUF "
            f"file, or a Hugging Face name such as {DEFAULT_MODEL}"
        )
    return str(path)


def _died(status: int) -> ProviderError:
    return ProviderError(
        Fault.FATAL,
        f"llama.cpp stopped with status {status}; it needs more free memory than the model's "
        "size, and AVX2 on x86-64. Try a smaller --model, or --provider ollama",
    )
