import subprocess
import sys

import pytest

from brunt.errors import BruntError
from brunt.providers.base import ProviderOptions
from brunt.providers.choose import available_providers, create_provider


def test_claude_comes_before_the_keys(tmp_path):
    (tmp_path / "claude").touch(0o755)
    env = {"PATH": str(tmp_path), "OPENAI_BASE_URL": "http://127.0.0.1", "ANTHROPIC_API_KEY": "k"}
    assert available_providers(env) == ["claude-cli", "anthropic", "openai"]


def test_an_empty_secret_is_no_key():
    assert available_providers({"ANTHROPIC_API_KEY": "", "OPENAI_API_KEY": " \n"}) == []


@pytest.mark.parametrize(
    ("name", "env", "remedy"),
    [
        ("antropic", {}, "anthropic, openai"),
        ("anthropic", {"ANTHROPIC_API_KEY": "\n"}, "ANTHROPIC_API_KEY"),
        ("openai", {}, "OPENAI_API_KEY"),
        ("openai", {"OPENAI_BASE_URL": "http://127.0.0.1/v1"}, "--model"),
        ("ollama", {}, "--model"),
    ],
)
def test_what_is_missing_is_named(name, env, remedy):
    with pytest.raises(BruntError, match=remedy):
        create_provider(name, ProviderOptions(env))


def test_a_client_that_sends_nothing_imports_nothing_heavy():
    code = """
import sys
from brunt.providers import base, choose, client
provider = choose.create_provider("anthropic", base.ProviderOptions({"ANTHROPIC_API_KEY": "k"}))
client.Client(provider, concurrency=None, retries=0, timeout=None, max_cost=None).spend
print(provider.model, {"httpx", "genai_prices"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == "claude-sonnet-5-6 set()\n"
