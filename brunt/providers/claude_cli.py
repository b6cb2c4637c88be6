"""Claude Code in print mode, with whatever login it has."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brunt.errors import BruntError
from brunt.processes import Finished
from brunt.providers.base import Bill, Fault, ProviderError, ProviderOptions, Reply, Request, Tokens
from brunt.providers.coding_cli import Call, CodingCli, Login, write_text
from brunt.providers.reading import dig, load_json, token_count
from brunt.text import one_line

# The user's own settings may hold their gateway or key helper; safe mode turns off their hooks.
_SETTINGS = ["--safe-mode", "--setting-sources", "user"]
_FLAGS = [
    *("-p", "--output-format", "json", "--tools", ""),
    *("--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
]
_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an @path in the diff uploads that file
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
}
_DEFAULT_MODEL = "ANTHROPIC_DEFAULT_MODEL"
_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_LOGINS = {
    "api_key": "API key",
    "api_key_helper": "API key from apiKeyHelper",
    "oauth_token": "OAuth token",
    "claude.ai": "stored login",
    "third_party": "a cloud's credentials",
    "none": "none; run `claude auth login`, or set ANTHROPIC_API_KEY",
}


class ClaudeCliProvider(CodingCli):
    name = "claude-cli"
    concurrency = 8  # 140 MB each
    program = "claude"
    package = "@anthropic-ai/claude-code"
    base_url_variable = "ANTHROPIC_BASE_URL"
    key_variable = "ANTHROPIC_API_KEY"
    login_command = "claude auth login"

    def __init__(self, options: ProviderOptions) -> None:
        super().__init__(options)
        if options.effort and options.effort not in _EFFORTS:  # it would run at its default
            raise BruntError(
                f"claude has no effort '{one_line(options.effort, 60)}'; "
                f"set --effort to one of {', '.join(_EFFORTS)}"
            )

    def prepare(self, request: Request, scratch: Path) -> Call:
        arguments = [
            *_SETTINGS,
            *_FLAGS,
            *("--system-prompt-file", write_text(scratch / "system.md", request.system)),
            *("--json-schema", json.dumps(dict(request.schema))),
        ]
        if self.model:
            arguments.append(f"--model={self.model}")
        if self.options.effort:
            arguments.append(f"--effort={self.options.effort}")
        limit = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(self.options.max_tokens)}
        variables = _VARIABLES | limit
        if self.login.kind.startswith("API key") and _DEFAULT_MODEL not in self.options.env:
            variables[_DEFAULT_MODEL] = "sonnet"  # not Opus; a model that the user chose still wins
        return Call(arguments, variables)

    def read(self, done: Finished) -> Reply:
        printed = load_json(done.stdout)
        result = dig(printed, dict, -1) or dig(printed, dict)  # a list, under the verbose setting
        if result.get("type") != "result":
            raise self.crash(done)
        bill, words = _bill(result), dig(result, str, "result")
        if result.get("stop_reason") == "refusal":
            raise self.refused(words, bill)
        if result.get("is_error") or done.status != 0:
            raise self._error(result, words, bill)
        answer = result.get("structured_output")
        if answer is None:  # `result` is no substitute: it may be only the last piece of a text
            why = f'the model\'s answer was not the JSON that was asked for: "{self.quote(words)}"'
            raise ProviderError(Fault.MALFORMED, why, bill=bill)
        return Reply(json.dumps(answer), bill or Bill())

    def _error(self, result: Mapping[str, Any], words: str, bill: Bill | None) -> ProviderError:
        if result.get("api_error") == "no_credential":
            return self.not_logged_in(words)
        if result.get("api_error") == "max_output_tokens":
            return self.cut_off(bill)
        if result.get("subtype") == "error_max_structured_output_retries":
            why = "the model's answers did not fit the schema"
            return ProviderError(Fault.MALFORMED, why, bill=bill)
        status = dig(result, int, "api_error_status")
        if result.get("terminal_reason") == "prompt_too_long":
            return self.api_error(status, f"prompt too long: {words}", bill)
        parts = [dig(result, str, "api_error_code"), words or dig(result, str, "errors", 0)]
        return self.api_error(status, ": ".join(filter(None, parts)), bill)

    def find_login(self) -> Login:
        status = load_json(self.ask_status(Call([*_SETTINGS, "auth", "status"], _VARIABLES)).stdout)
        if not (method := dig(status, str, "authMethod")):
            return Login()
        if dig(status, str, "apiKeySource") == self.key_variable:
            method = "api_key"  # it wins over any other login
        # It calls a gateway's token an OAuth token too, so that one is no sure subscription.
        subscription = method == "claude.ai" and not dig(status, str, "apiKeySource")
        return Login(_LOGINS.get(method, one_line(method)), subscription, method == "none")


def _bill(result: Mapping[str, Any]) -> Bill | None:
    models = dig(result, dict, "modelUsage")
    if not models:
        return None

    def total(field: str) -> int:
        return sum(token_count(usage, field) for usage in models.values())

    read, written = total("cacheReadInputTokens"), total("cacheCreationInputTokens")
    tokens = Tokens(total("inputTokens") + read + written, total("outputTokens"), read, written)
    model = max(models, key=lambda name: token_count(models, name, "outputTokens"))
    # For a model that it does not know, it states a guess.
    is_listed = all(dig(usage, str, "costBasis") == "list" for usage in models.values())
    cost = dig(result, float, "total_cost_usd") if is_listed else None
    return Bill(tokens, one_line(model, 100), cost or None)
