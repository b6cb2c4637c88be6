"""Google's Gemini CLI, with its stored login or an API key."""

import json
import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from brunt.processes import Finished
from brunt.providers.base import Bill, Fault, ProviderError, ProviderOptions, Reply, Request, Tokens
from brunt.providers.loose_json import dig, load_json, token_count
from brunt.providers.parsing import system_with_schema
from brunt.providers.programs.coding_cli import CliCall, CliLogin, CodingCli, write_text
from brunt.text import decode, one_line

_FLAGS = ["--output-format=json", "--extensions=none", "--allowed-mcp-server-names=none"]
_NO_LOGIN, _BAD_SETTINGS, _UNTRUSTED_FOLDER = 41, 52, 55  # exit statuses
_LOGIN_REFUSED = re.compile(
    r"(no longer supported|not eligible) for Gemini Code Assist.*|IneligibleTierError.*"
    r"|invalid_grant.*|requires setting the GOOGLE_CLOUD_PROJECT.*"
)
_RETRY_DELAY = re.compile(r"retryDelayMs: (\d{1,9})")
# Left to itself the CLI picks a model for each request, so canaries would test another reviewer.
_DEFAULT_MODEL = "pro"
_THINKING_LEVELS = {"none": "MINIMAL", "xhigh": "HIGH", "max": "HIGH"}
_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_SETTINGS = {
    "context": {"fileName": "NONE.md", "includeDirectoryTree": False},
    "experimental": {"enableAgents": False},
    "general": {"maxAttempts": 1, "enableAutoUpdate": False},
    "hooksConfig": {"enabled": False},
    "privacy": {"usageStatisticsEnabled": False},
    "skills": {"enabled": False},
    "tools": {"core": []},
}
# Windows allows links only to administrators.
_share = shutil.copyfile if sys.platform == "win32" else os.symlink


class GeminiCliProvider(CodingCli):
    name = "gemini-cli"
    concurrency = 4  # 390 MB each
    assumed_model = "gemini-3.1-pro-preview"
    program = "gemini"
    package = "@google/gemini-cli"
    base_url_variable = "GOOGLE_GEMINI_BASE_URL"
    key_variable = "GEMINI_API_KEY"
    login_command = "gemini"

    def prepare(self, request: Request, scratch: Path) -> CliCall:
        make_home(scratch, self.options)
        variables = {
            "GEMINI_CLI_HOME": str(scratch),
            "GEMINI_CLI_NO_RELAUNCH": "true",  # one Node process, not two
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_SYSTEM_MD": write_text(scratch / "system.md", system_with_schema(request)),
            # After an API error it leaves the whole request in a file there.
            **dict.fromkeys(("TMPDIR", "TEMP"), str(scratch)),
        }
        return CliCall([*_FLAGS, *([f"--model={self.model}"] if self.model else [])], variables)

    def find_login(self) -> CliLogin:
        try:
            auth = _login_and_model(self.options.env)["security"]["auth"]
        except ProviderError:  # the first request will report it
            return CliLogin()
        by_key = "gemini-api-key" if self.options.env.get(self.key_variable) else "not chosen"
        kind = one_line(str(auth.get("selectedType", by_key)))  # its settings win over a key
        return CliLogin(kind, subscription=kind == "oauth-personal")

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


def make_home(scratch: Path, options: ProviderOptions) -> None:
    """A throwaway home for one run, which shares only the user's login and model.

    In its real home the CLI would keep a copy of every request, add the user's GEMINI.md to it, and
    upload any file under the user's `includeDirectories` that an @path in the diff names.
    """
    env = options.env
    home = _their_home(env)
    theirs, ours = home / ".gemini", scratch / ".gemini"
    ours.mkdir()
    for name in _LOGIN_FILES:
        if (theirs / name).is_file():
            _share(theirs / name, ours / name)
    # There must be one: the CLI would search upwards, where anyone can write /tmp/.gemini/.env.
    if dotenv := next((path for path in (theirs / ".env", home / ".env") if path.is_file()), None):
        _share(dotenv, ours / ".env")
    else:
        (ours / ".env").touch()
    config: dict[str, Any] = {"maxOutputTokens": options.max_tokens}
    if options.effort:
        level = _THINKING_LEVELS.get(options.effort, options.effort.upper())
        config["thinkingConfig"] = {"thinkingLevel": level}
    override = {
        "match": {"overrideScope": "core"},
        "modelConfig": {"generateContentConfig": config},
    }
    settings = _SETTINGS | _login_and_model(env)
    settings["modelConfigs"] = {"customOverrides": [override]}
    (ours / "settings.json").write_text(json.dumps(settings))


def _their_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or env.get("HOME") or Path.home()).absolute()


def _login_and_model(env: Mapping[str, str]) -> dict[str, Any]:
    path = _their_home(env) / ".gemini" / "settings.json"
    try:
        text = decode(path.read_bytes()) if path.exists() else "{}"
        settings = json.loads(_STRING_OR_COMMENT.sub(r"\1", text))
        auth = dict(settings.get("security", {}).get("auth", {}))
        model = settings.get("model", {}).get("name")
    except (OSError, ValueError, AttributeError, TypeError) as error:
        message = f"cannot read the Gemini CLI's settings ({error}); repair {path}"
        raise ProviderError(Fault.FATAL, message) from error
    if env.get("GEMINI_API_KEY") and env.get("GOOGLE_GEMINI_BASE_URL"):
        auth.setdefault("selectedType", "gemini-api-key")  # which it cannot work out by itself
    return {"security": {"auth": auth}, "model": {"name": model or _DEFAULT_MODEL}}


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
