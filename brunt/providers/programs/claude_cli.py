"""Claude Code in print mode, with whatever login it has."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brunt.errors import BruntError
from brunt.processes import Finished
from brunt.providers.base import (
    DEAREST_CLAUDE,
    Bill,
    Fault,
    ProviderError,
    ProviderOptions,
    Reply,
    Request,
    Tokens,
)
from brunt.providers.loose_json import dig, load_json, token_count
from brunt.providers.programs.coding_cli import CliCall, CliLogin, CodingCli, write_text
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
    # It would write each whole prompt to the cache, at a price, where no later call can read it.
    "DISABLE_PROMPT_CACHING": "1",
}
_DEFAULT_MODEL = "ANTHROPIC_DEFAULT_MODEL"
_LOGIN_ENDED = re.compile(r"failed to authenticate|run /login|oauth.{0,20}(expired|revoked)", re.I)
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
    assumed_model = DEAREST_CLAUDE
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

    def prepare(self, request: Request, scratch: Path) -> CliCall:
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
        return CliCall(arguments, variables)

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
        status = dig(result, int, "api_error_status")
        is_missing = result.get("api_error") == "no_credential"
        if is_missing or status == 401 or _LOGIN_ENDED.search(words):
            if self.login.personal:
                self.refused_login = self.quote(words)
            if is_missing or not status:
                return self.not_logged_in(words)
        if result.get("api_error") == "max_output_tokens":
            return self.cut_off(bill)
        if result.get("subtype") == "error_max_structured_output_retries":
            why = "the model's answers did not fit the schema"
            return ProviderError(Fault.MALFORMED, why, bill=bill)
        if result.get("terminal_reason") == "prompt_too_long":
            return self.api_error(status, f"prompt too long: {words}", bill)
        parts = [dig(result, str, "api_error_code"), words or dig(result, str, "errors", 0)]
        return self.api_error(status, ": ".join(filter(None, parts)), bill)

    def find_login(self) -> CliLogin:
        status = load_json(
            self.ask_status(CliCall([*_SETTINGS, "auth", "status"], _VARIABLES)).stdout
        )
        if not (method := dig(status, str, "authMethod")):
            return CliLogin()
        if dig(status, str, "apiKeySource") == self.key_variable:
            method = "api_key"  # it wins over any other login
        # It calls a gateway's token an OAuth token too, so that one is no sure subscription.
        subscription = method == "claude.ai" and not dig(status, str, "apiKeySource")
        has_own_token = method == "oauth_token" and "CLAUDE_CODE_OAUTH_TOKEN" in self.options.env
        personal = subscription or has_own_token or method == "none"
        kind = _LOGINS.get(method, one_line(method))
        return CliLogin(kind, subscription, missing=method == "none", personal=personal)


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
