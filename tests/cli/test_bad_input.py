import errno
import json
import os
import tempfile
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import brunt as package
from brunt.policy.config import parse_config
from brunt.policy.exclusions import ignore_patterns
from brunt.policy.settings import Settings

RULES = ("scan", "--provider", "rules")
HUGE = "9" * 5000
in_one_repository = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)


def made_of(*pieces, size=6):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


TAGS = ("int", "float", "bool", "timestamp", "binary", "set", "omap", "pairs", "map", "seq", "str")
yaml_values = made_of(
    *(f"!!{tag} " for tag in TAGS),
    *("[", "]", "{", "}", "a", "1", ": ", ", ", "&a ", "*a", "<<: ", "? ", "\n  ", "- ", "=", "~"),
    *(HUGE, f"0x{HUGE}", "2001-13-45", "1:2:3", '"\\0"', '"\\ud800"', '"\\UFFFFFFFF"', "[" * 600),
)
odd_names = made_of(
    "a",
    "/",
    "..",
    ".",
    "\0",
    "\udce9",
    "\ud800",
    "é",
    "\n",
    "-",
    "^",
    "@{",
    "*",
    ":",
    '"',
    "x" * 300,
    "loop",
    "HEAD",
)


@pytest.fixture
def changed(repo):
    base = {"a.py": "x = 1\ny = 2\n", ".gitattributes": "*.gen linguist-generated\n"}
    repo.change(base, {"a.py": "x = 1\ny = 3\n", "b c.py": "z = 1\n"})
    (repo.path / "loop").symlink_to("loop")
    return repo


@pytest.mark.parametrize(
    "text", ["ignore: ['[z-a]']", "runs: !!int", f"version: 0x{HUGE}"], ids=len
)
def test_settings_that_cannot_be_read_are_an_error(repo, scan, text):
    repo.change({"brunt.config.yaml": text}, {"a.py": "x = 1\n"})
    run = scan("--provider", "rules")
    assert (run.exit_code, "brunt.config.yaml" in run.stderr) == (2, True)


def test_a_huge_hunk_number_is_an_error(brunt):
    run = brunt(*RULES, "--patch", "-", stdin=f"--- a\n+++ a\n@@ -{HUGE} +1 @@\n-a\n+b\n")
    assert (run.exit_code, "line number" in run.stderr) == (2, True)


@pytest.mark.parametrize("trouble", ["full", "missing"])
def test_a_temp_folder_that_cannot_be_used_is_an_error(changed, scan, monkeypatch, trouble):
    def full(*args, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    if trouble == "full":
        monkeypatch.setattr(tempfile, "mkdtemp", full)
    else:
        monkeypatch.setattr(tempfile, "tempdir", str(changed.path / "missing"))
    run = scan("--provider", "rules")
    assert (run.exit_code, "TMPDIR" in run.stderr) == (2, True)
    with pytest.raises(package.BruntError, match="TMPDIR"):
        package.scan(repo=changed.path, provider="rules")


@given(st.sampled_from([*Settings.model_fields, "version", "variants", "?", "<<"]), yaml_values)
def test_any_settings_are_read_or_refused(key, value):
    with suppress(package.BruntError):
        assert parse_config(f"{key}: {value}".encode(), "f").values.keys() <= {
            *Settings.model_fields
        }


@given(st.lists(made_of(*"[]!^-az*?/\\.#&~| ", "**", "[:alpha:]"), max_size=2))
def test_any_patterns_can_be_matched_or_are_refused(patterns):
    with suppress(package.BruntError):
        accepted = parse_config(json.dumps({"ignore": patterns}).encode(), "f").values["ignore"]
        assert "ignored" in (ignore_patterns(accepted)("a/z") or "ignored")


@in_one_repository
@given(st.data())
def test_any_patch_is_scanned_or_refused(changed, data):
    words = changed.git("diff", "master").replace("\n", " \n ").split(" ")
    odd = odd_names | st.sampled_from([*words, HUGE, "/dev/null", '"\\0"', '"\\777"', "120000"])
    for _ in range(data.draw(st.integers(1, 3))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(odd)
    patch = " ".join(words).replace(" \n ", "\n")
    with suppress(package.BruntError):
        assert package.scan(patch=patch, repo=changed.path, provider="rules", scope=".").files


@in_one_repository
@given(
    st.sampled_from(["range", "repo", "scope", "config", "baseline_path", "guidelines"]), odd_names
)
def test_any_name_is_used_or_refused(changed, option, name):
    with suppress(package.BruntError):
        options = {"repo": changed.path / name if option == "repo" else changed.path}
        report = package.scan(provider="rules", **{option: name} | options)
        assert report.status == "complete"


@in_one_repository
@given(
    st.sampled_from(
        [
            "GITHUB_BASE_REF",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA",
            "BRUNT_PROVIDER",
            "GIT_CONFIG_COUNT",
            "GIT_DIR",
            "GIT_INDEX_FILE",
            "XDG_CACHE_HOME",
            "HOME",
            "PATH",
            "A=B",
        ]
    ),
    odd_names,
)
def test_any_variable_is_used_or_refused(changed, name, value):
    env = {**os.environ, "CI": "1", "BRUNT_PROVIDER": "rules", name: value}
    with suppress(package.BruntError):
        assert package.scan(repo=changed.path, env=env).files


KEYS = (
    "pull_request",
    "issue",
    "number",
    "workflow_run",
    "head_sha",
    "repository",
    "before",
    "after",
    "default_branch",
    "ref",
)


@in_one_repository
@given(
    st.recursive(
        st.none() | st.integers() | odd_names | st.sampled_from(["0" * 40, "f" * 40, "master"]),
        lambda inner: st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    )
)
def test_any_event_is_used_or_refused(changed, brunt, monkeypatch, tmp_path, event):
    (tmp_path / "event.json").write_text(json.dumps(event))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    assert brunt(*RULES).exit_code in (0, 2)
