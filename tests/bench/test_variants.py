import os

import pytest

from brunt.bench.variants import choose_variants
from brunt.bench.workspace import Workspace
from brunt.errors import BruntError
from brunt.providers.apis.anthropic import DEFAULT_MODEL
from tests.support.benching import source
from tests.support.tools import require_loopback_only, tool


@pytest.fixture
def choose(repo, tmp_path):
    (tmp_path / "claude").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "claude").chmod(0o755)
    keys = {"ANTHROPIC_API_KEY": "made-up", "OPENAI_API_KEY": "made-up"}

    def models(names=(), providers=(), models=(), config="", **variables):
        repo.write({"brunt.config.yaml": config})
        env = {**keys, **variables, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
        variants = choose_variants(Workspace.open(repo.path, env), names, providers, models, {})
        return {each.name: each.settings.model for each in variants}

    return models


def test_a_cli_is_pinned_to_the_model_of_its_api(choose):
    assert choose(providers=["claude-cli", "anthropic"])["claude-cli"] == DEFAULT_MODEL
    config = "variants: {cli: {provider: claude-cli, model: m}, api: {provider: anthropic}}"
    assert choose(["cli", "api"], config=config) == {"cli": "m", "api": "m"}


def test_a_cli_beside_another_makers_api_must_name_its_model(choose):
    with pytest.raises(BruntError, match="Pin one model"):
        choose(providers=["claude-cli", "openai"])


def test_repeated_flags_give_every_combination_and_rules_once(choose):
    chosen = choose(providers=["openai", "rules"], models=["a", "b"])
    assert chosen == {"openai/a": "a", "openai/b": "b", "rules": None}


def test_a_variants_own_model_wins_over_the_variable(choose):
    config = "variants: {a: {model: a}, b: {}}"
    assert choose(["a", "b"], config=config, BRUNT_MODEL="env") == {"a": "a", "b": "env"}


def test_a_variant_cannot_name_a_file_outside_the_repository(choose):
    with pytest.raises(BruntError, match="outside the repository"):
        choose(["a"], config="variants: {a: {provider: local, model: /elsewhere/m.gguf}}")


@pytest.mark.real
def test_the_real_cli_and_the_api_get_one_model_and_the_login_is_recorded(
    brunt, repo, model, monkeypatch
):
    require_loopback_only()
    monkeypatch.setenv("PATH", f"{tool('claude').parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("BRUNT_MODEL")
    model.model = DEFAULT_MODEL
    repo.change({"README.md": "Hello\n"}, {"bug.py": source("bug")})
    both = ("--provider", "anthropic", "--provider", "claude-cli")
    run = brunt("bench", "run", "master..HEAD", *both, "--runs", 1, "--no-canary", "--format=json")
    cli = run.report["variants"][1]["setup"]
    assert run.exit_code == 0, run.stderr
    assert {body["model"] for body in model.bodies} == {DEFAULT_MODEL}
    assert (cli["cli_login"], "Claude Code" in cli["cli_version"]) == ("API key", True)
