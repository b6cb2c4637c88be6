"""OpenAI's Codex CLI, with its ChatGPT login or an API key."""

import json
import re
import tomllib
from pathlib import Path

from brunt.processes import Finished
from brunt.providers.base import (
    DEAREST_GPT,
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
from brunt.text import decode, split_lines

_FLAGS = [
    *("exec", "--json", "--ephemeral", "--ignore-user-config", "--ignore-rules"),
    "--skip-git-repo-check",
    "--sandbox=read-only",  # its apply_patch tool cannot be turned off
]
_DISABLED_FEATURES = [
    *("apps", "goals", "hooks", "image_generation", "plugins", "shell_tool", "sleep_tool"),
    *("unbounded_connection_retries", "view_image"),
]
_CONFIG: dict[str, str | int] = {
    "agents.enabled": False,
    "analytics.enabled": False,
    "approval_policy": "never",
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "project_doc_max_bytes": 0,
    "skills.include_instructions": False,
    "web_search": "disabled",
}
# Codex does not say which model it picks, so its cost is known only if brunt names one.
_MODEL_FOR_A_KEY = "gpt-6.2-sol"
_STATUS = re.compile(r'status"?:? ?([45]\d\d)\b')
# A failed turn has no status field, and some messages name none.
_STATUS_OF_WORDS = {"at capacity": 529, "rate limit": 429, "invalid_request_error": 400}


class CodexCliProvider(CodingCli):
    name = "codex-cli"
    concurrency = 6  # 170 MB each, and its Node launcher
    program = "codex"
    package = "@openai/codex"
    base_url_variable = "OPENAI_BASE_URL"
    key_variable = "CODEX_API_KEY"
    login_command = "codex login"

    def __init__(self, options: ProviderOptions) -> None:
        super().__init__(options)
        if self.metered:
            self.model, self.assumed_model = self.model or _MODEL_FOR_A_KEY, DEAREST_GPT

    def prepare(self, request: Request, scratch: Path) -> CliCall:
        if self.login.missing:  # it would spend 20 seconds on requests with no credential
            raise self.not_logged_in(self.login.kind)
        config = _CONFIG | self._login_store() | self._gateway()
        config["model_instructions_file"] = write_text(scratch / "system.md", request.system)
        if self.options.effort:
            config["model_reasoning_effort"] = self.options.effort
        schema = write_text(scratch / "schema.json", json.dumps(dict(request.schema)))
        arguments = [*_FLAGS, f"--output-schema={schema}"]
        arguments += [f"--disable={feature}" for feature in _DISABLED_FEATURES]
        for key, value in config.items():
            arguments += ["-c", f"{key}={json.dumps(value, ensure_ascii=False)}"]  # TOML too
        if self.model:
            arguments.append(f"--model={self.model}")
        return CliCall([*arguments, "-"], {})

    def _gateway(self) -> dict[str, str | int]:
        """Another server gets a provider of its own, so that it never sees the ChatGPT login."""
        env = self.options.env
        if not (base_url := env.get(self.base_url_variable, "").strip()):
            return {}
        gateway: dict[str, str | int] = {
            "name": "gateway",
            "base_url": base_url,
            "request_max_retries": 0,
            "stream_max_retries": 0,
        }
        if keys := [name for name in (self.key_variable, "OPENAI_API_KEY") if env.get(name)]:
            gateway["env_key"] = keys[0]
        table = {f"model_providers.gateway.{key}": value for key, value in gateway.items()}
        return table | {"model_provider": "gateway"}

    def _login_store(self) -> dict[str, str | int]:
        """The user's config.toml is ignored, but for where it says that the login is kept."""
        env = self.options.env
        home = Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"))
        try:
            theirs = tomllib.loads(decode((home / "config.toml").read_bytes()))
        except (OSError, ValueError):
            return {}
        store: dict[str, str | int] = {}
        if place := dig(theirs, str, "cli_auth_credentials_store"):
            store["cli_auth_credentials_store"] = place
        if isinstance(encrypted := dig(theirs, dict, "features").get("secret_auth_storage"), bool):
            store["features.secret_auth_storage"] = encrypted
        return store

    def find_login(self) -> CliLogin:
        gateway = self._gateway()
        key = gateway.get("model_providers.gateway.env_key", self.key_variable)
        if self.options.env.get(str(key)):
            return CliLogin(f"API key ({key})")
        if gateway:
            return CliLogin("none")
        said = self.ask_status(CliCall(["login", "status"], {})).stderr
        if "Logged in using ChatGPT" in said:
            return CliLogin("ChatGPT login", subscription=True)
        if "from keyring" in said:
            why = "its keyring cannot be read; unlock it, or set cli_auth_credentials_store to file"
            return CliLogin(why, missing=True)
        if "Not logged in" in said:
            return CliLogin("not logged in", missing=True)
        return CliLogin("stored API key") if "API key" in said else CliLogin()

    def read(self, done: Finished) -> Reply:
        events = [load_json(line) for line in split_lines(done.stdout)]
        last = {dig(event, str, "type"): event for event in events}
        if "turn.failed" in last:
            raise self._error(dig(last, str, "turn.failed", "error", "message"))
        if "turn.completed" not in last or done.status != 0:
            raise self.crash(done)
        items = [dig(event, dict, "item") for event in events]
        messages = [item for item in items if item.get("type") == "agent_message"]
        usage = dig(last, dict, "turn.completed", "usage")
        tokens = Tokens(
            input=token_count(usage, "input_tokens"),
            output=token_count(usage, "output_tokens"),
            cache_read=token_count(usage, "cached_input_tokens"),
            cache_write=token_count(usage, "cache_write_input_tokens"),
        )
        return Reply(dig(messages, str, -1, "text"), Bill(tokens))

    def _error(self, words: str) -> ProviderError:
        clues = words.lower()
        # It reports no usage for a failed turn: the empty bills say that some was spent.
        if "reason: max_output_tokens" in clues:
            why = "the answer was cut off at the model's limit; lower --effort"
            return ProviderError(Fault.CUT_OFF, why, bill=Bill())
        if "content_filter" in clues or "flagged" in clues:
            return self.refused(words, Bill())
        if "ran out of room" in clues:
            return self.api_error(0, f"prompt too long: {words}")
        if "sign in again" in clues:
            return self.not_logged_in(words)
        if "model is not supported" in clues:
            return self.api_error(0, f"invalid model: {words}")
        if stated := _STATUS.search(clues):
            return self.api_error(int(stated[1]), words)
        implied = (status for phrase, status in _STATUS_OF_WORDS.items() if phrase in clues)
        return self.api_error(next(implied, 0), words)
