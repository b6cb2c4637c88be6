"""Google's Gemini CLI, with its stored login or an API key."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from brunt.processes import Finished
from brunt.providers.base import Bill, Fault, ProviderError, Reply, Request, Tokens
from brunt.providers.coding_cli import Call, CodingCli, Login, write_text
from brunt.providers.gemini_home import login_kind, make_home
from brunt.providers.parsing import system_with_schema
from brunt.providers.reading import dig, load_json, token_count
from brunt.text import one_line

_FLAGS = ["--output-format=json", "--extensions=none", "--allowed-mcp-server-names=none"]
_NO_LOGIN, _BAD_SETTINGS, _UNTRUSTED_FOLDER = 41, 52, 55  # exit statuses
_LOGIN_REFUSED = re.compile(
    r"(no longer supported|not eligible) for Gemini Code Assist.*|IneligibleTierError.*"
    r"|invalid_grant.*|requires setting the GOOGLE_CLOUD_PROJECT.*"
)
_RETRY_DELAY = re.compile(r"retryDelayMs: (\d{1,9})")


class GeminiCliProvider(CodingCli):
    name = "gemini-cli"
    concurrency = 4  # 390 MB each
    program = "gemini"
    package = "@google/gemini-cli"
    base_url_variable = "GOOGLE_GEMINI_BASE_URL"
    key_variable = "GEMINI_API_KEY"
    login_command = "gemini"

    def prepare(self, request: Request, scratch: Path) -> Call:
        make_home(scratch, self.options)
        variables = {
            "GEMINI_CLI_HOME": str(scratch),
            "GEMINI_CLI_NO_RELAUNCH": "true",  # one Node process, not two
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_SYSTEM_MD": write_text(scratch / "system.md", system_with_schema(request)),
            # After an API error it leaves the whole request in a file there.
            **dict.fromkeys(("TMPDIR", "TEMP"), str(scratch)),
        }
        return Call([*_FLAGS, *([f"--model={self.model}"] if self.model else [])], variables)

    def find_login(self) -> Login:
        try:
            kind = login_kind(self.options.env)
        except ProviderError:  # the first request will report it
            return Login()
        return Login(kind, subscription=kind == "oauth-personal")

    def read(self, done: Finished) -> Reply:
        result = _last_object(done.stdout) or _last_object(done.stderr)
        bill, words = _bill(result), dig(result, str, "error", "message")
        if done.status != 0 and (refusal := _LOGIN_REFUSED.search(f"{words}\n{done.stderr}")):
            why = (
                f"Google refuses gemini's login ({self.quote(refusal[0])}); set "
                f"{self.key_variable}, and choose the API key with /auth in `gemini`"
            )
            raise ProviderError(Fault.FATAL, why)
        if done.status == _NO_LOGIN:
            raise self.not_logged_in(words)
        if done.status in (_BAD_SETTINGS, _UNTRUSTED_FOLDER):
            raise ProviderError(Fault.FATAL, done.failure(self.program, self.options.env))
        if dig(result, str, "error", "type") == "INVALID_STREAM":
            if "blocked" in words:
                raise self.refused(words, bill)
            fault = Fault.CUT_OFF if "token" in words else Fault.MALFORMED
            raise ProviderError(fault, f"gemini got no answer ({self.quote(words)})", bill=bill)
        if words:
            raise self._api_error(dig(result, int, "error", "code"), words, done.stderr)
        if "response" not in result or done.status != 0:
            raise self.crash(done)
        text = dig(result, str, "response")
        if _stops_short(text):  # the CLI itself reports success
            raise self.cut_off(bill)
        return Reply(text, bill or Bill())

    def _api_error(self, code: int, words: str, trace: str) -> ProviderError:
        status = code if code >= 400 else 404 if "ModelNotFoundError" in trace else 0
        if "TerminalQuotaError" in trace:
            words = f"usage limit reached: {words}"
        delay = _RETRY_DELAY.search(trace)
        return self.api_error(status, words, retry_after=int(delay[1]) / 1000 if delay else None)


def _last_object(output: str) -> dict[str, Any]:
    """The result is indented JSON, and may follow warnings or a stack trace."""
    return dig(load_json("{" + f"\n{output}".rpartition("\n{")[2]), dict)


def _stops_short(text: str) -> bool:
    start = text.lstrip().removeprefix("```json").lstrip()
    try:
        from_json(start.encode(errors="replace"))
    except ValueError as error:
        return start.startswith("{") and str(error).startswith("EOF")
    return False


def _bill(result: Mapping[str, Any]) -> Bill | None:
    models = dig(result, dict, "stats", "models")
    if not models:
        return None

    def total(field: str) -> int:
        return sum(token_count(usage, "tokens", field) for usage in models.values())

    tokens = Tokens(total("prompt"), total("candidates") + total("thoughts"), total("cached"))
    answered = next((name for name in models if dig(models, dict, name, "roles", "main")), "")
    return Bill(tokens, one_line(answered, 100) or None)
