"""A throwaway home for one run of the Gemini CLI, which shares only the user's login.

In its real home the CLI would keep a copy of every request, add the user's GEMINI.md to it, and
upload any file under the user's `includeDirectories` that an @path in the diff names.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brunt.providers.base import Fault, ProviderError, ProviderOptions
from brunt.text import decode, one_line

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


def make_home(scratch: Path, options: ProviderOptions) -> None:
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
    settings = _SETTINGS | _login_and_model(theirs / "settings.json", env)
    settings["modelConfigs"] = {"customOverrides": [override]}
    (ours / "settings.json").write_text(json.dumps(settings))


def login_kind(env: Mapping[str, str]) -> str:
    """In the CLI's own words, such as `oauth-personal`. Its settings win over a key."""
    chosen = _login_and_model(_their_home(env) / ".gemini" / "settings.json", env)
    by_key = "gemini-api-key" if env.get("GEMINI_API_KEY") else "not chosen"
    return one_line(str(chosen["security"]["auth"].get("selectedType", by_key)))


def _their_home(env: Mapping[str, str]) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or env.get("HOME") or Path.home()).absolute()


def _login_and_model(path: Path, env: Mapping[str, str]) -> dict[str, Any]:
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
