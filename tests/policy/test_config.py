import pytest

from brunt.errors import BruntError
from brunt.policy.config import parse_config
from brunt.policy.load import merge_settings

CLEAN = "fail_on: medium\nmax_tokens: 900\nignore:\n  - docs/\n"
VECTOR = "vectors:\n  - name: money\n    description: Amounts\n    prompt: Floats hold money.\n"


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b"---\nversion: 1\nfailOn: Medium  # ours\nmax-tokens: '900'\nignore: docs/\nmodel:\n",
    ],
)
def test_settings_as_people_save_them_read_the_same(data):
    expected = {"fail_on": "medium", "max_tokens": 900, "ignore": ("docs/",)}
    assert parse_config(data, "f").values == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fail_om: high", "unknown key 'fail_om'. Did you mean 'fail_on'"),
        ("vector: [a]", "Did you mean 'vectors'"),
        ("base_url: http://127.0.0.1", "unknown key 'base_url'"),
        ("command: evil", "unknown key 'command'"),
        ("fail_on: severe", "'fail_on' cannot be 'severe'"),
        ("runs: 0", "greater than or equal to 1"),
        ("canaries: yes", "Give a number"),
        ("max_cost: .nan", "finite"),
        ("ignore: [a]\nignore: [b]", "line 2: 'ignore' is given twice"),
        ("ignore:\n  - *.md", "put quotes around"),
        ("ignore:\n\t- a", "Indent with spaces"),
        ("fail_on:high", "a space after each colon"),
        ("version: 2", "Upgrade brunt"),
        ("guidelines: ../../x.md", "outside the repository"),
        ("baseline_path: /etc/x", "outside the repository"),
        ("vectors: [{name: a}]", "custom vector 1: 'prompt' is missing"),
        ("vectors: [{name: security, prompt: x}]", "is taken"),
        ("variants: {cheap: {modle: x}}", "variant cheap: unknown key 'modle'"),
        ("# caf\udce9", "UTF-8"),
    ],
)
def test_bad_settings_name_the_cause(text, message):
    with pytest.raises(BruntError, match=message):
        parse_config(text.encode(errors="surrogateescape"), "f")


def test_a_flag_beats_a_variable_which_beats_the_file():
    config = parse_config(b"provider: ollama\nmodel: small\nruns: 3", "f")

    def chosen(flags, env):
        settings = merge_settings(config, flags, env)
        return settings.provider, settings.model, settings.runs

    variable = {"BRUNT_PROVIDER": "openai"}
    assert chosen({"provider": None}, {"BRUNT_PROVIDER": ""}) == ("ollama", "small", 3)
    assert chosen({}, variable) == ("openai", None, 3)
    assert chosen({"provider": "ollama", "runs": 1}, variable) == ("ollama", "small", 1)


def test_settings_cannot_name_a_model_file_outside_the_repository():
    with pytest.raises(BruntError, match="outside the repository"):
        merge_settings(parse_config(b"provider: local\nmodel: ~/x.gguf", "f"), {}, {})


def test_a_custom_vector_is_asked_for_and_reported(repo, model, scan):
    repo.change({"brunt.config.yaml": VECTOR}, {"a.py": "price = 0.1\n"})
    model.flag("price = 0.1", vector="money", kind="other")
    for options, vectors in (((), 3), (("--vectors", "money"), 1)):
        run = scan(*options)
        assert (run.exit_code, run.findings[0]["vector"]) == (1, "money")
        assert len(run.report["scan"]["vectors"]) == vectors
    assert "Floats hold money." in model.asked("review")[0]
    assert "Floats hold money." in model.asked("verdicts")[0]


def test_the_bases_patterns_and_attributes_skip_files_with_their_reason(repo, scan):
    base = {"brunt.config.yaml": "ignore: [./vendor, '*.gen.py', '!keep.gen.py']\n"}
    base["api/.gitattributes"] = "*.py linguist-generated\nown.py -linguist-generated\n"
    paths = ["vendor/a.py", "x/a.gen.py", "keep.gen.py", "api/client.py", "api/own.py"]
    repo.change(base, dict.fromkeys(paths, "x = 1\n"))
    reasons = scan("--provider", "rules").reasons
    assert [reasons[path] for path in paths] == [
        "ignored by the pattern ./vendor",
        "ignored by the pattern *.gen.py",
        None,
        "marked linguist-generated in .gitattributes",
        None,
    ]


def test_guidelines_that_do_not_apply_are_noted(repo, scan):
    repo.write({"AGENTS.md": "Rules\n"})
    for link in ("CLAUDE.md", "REVIEW.md"):
        (repo.path / link).symlink_to("AGENTS.md")
    repo.change({}, {"a.py": "x = 1\n", "brunt.config.yaml": "guidelines: NOPE.md\n"})
    notes = " ".join(scan("--provider", "rules").report["notes"])
    assert ("REVIEW.md is missing" in notes, "CLAUDE.md" in notes) == (True, False)
    assert "NOPE.md is missing" in scan("--provider", "rules", "--trust-change").report["notes"][0]


def test_a_branch_that_mends_the_settings_is_told_why_they_still_fail(repo, brunt):
    repo.change({"brunt.config.yaml": "formt: json\n"}, {"brunt.config.yaml": "format: json\n"})
    command = ("scan", "master..HEAD", "--provider", "rules")
    assert "--trust-change" in brunt(*command).stderr
    assert brunt(*command, "--trust-change").report["status"] == "complete"
