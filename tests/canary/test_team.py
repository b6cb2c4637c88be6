import re
from pathlib import Path

import pytest
import yaml

from brunt.canary.languages import LANGUAGES
from brunt.canary.library import load_library
from brunt.canary.planter import Planter
from brunt.errors import BruntError
from brunt.vectors import Vector
from tests.support.canary_hosts import pack_of
from tests.support.repo import changed_file

PATH = ".brunt-canaries/money.yaml"
DOCS = (Path(__file__).parents[2] / "docs/canaries.md").read_text()
EXAMPLE = re.search(r"```yaml\n(.*?)```", DOCS, re.S)[1]


@pytest.mark.parametrize("path", ["shop/refund.py", "shop/refund.go"])
def test_the_documented_example_is_planted_for_its_custom_vector(path):
    library = load_library({PATH: EXAMPLE}, ["money"])
    pack = pack_of(changed_file(path, "// a\n" if path.endswith("go") else "a = 1\n"))
    planter = Planter(library, "1", {path: None})
    assert planter.tested([Vector("money", "", ""), Vector("time", "", "")], pack) == ["money"]
    text = planter.plant(pack, ["money"], 0).pack.text
    assert len(set(re.findall(r"def (\w+_total)\(", text))) == 2
    assert (text.count("float(price)"), text.count("|from decimal import Decimal\n")) == (1, 1)


def test_windows_line_ends_change_nothing():
    windows = EXAMPLE.replace("\n", "\r\n")
    assert load_library({PATH: windows}).own == load_library({PATH: EXAMPLE}).own


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_built_in_canaries_meet_what_is_asked_of_a_teams(language):
    keys, templates = ("name", "vector", "kind", "bug", "twin"), load_library().templates(language)
    entries = [{k: getattr(t, k) for k in keys} | {"imports": list(t.imports)} for t in templates]
    own = load_library({PATH: yaml.dump({"language": language, "canaries": entries})}).own
    assert [one.bug for one in own] == [one.bug for one in templates]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a mapping. Give it the keys language, canaries"),
        ("a: [", "line 1: not valid YAML"),
        ("[" * 600, "cannot be read"),
        ("#" * 200_001, "over 200,000 characters"),
        (EXAMPLE + "    name: other\n", "'name' is given twice"),
        (EXAMPLE.replace("python", "cobol"), "one of python, javascript"),
        ("language: go\ncanaries: none", "`canaries` is not a list"),
        (EXAMPLE.replace("twin:", "fixed:"), "canary 1: unknown key `fixed`"),
        (EXAMPLE.replace("    vector: money\n", ""), "`vector` is missing"),
        (EXAMPLE.replace("vector: money", "vector: [a]"), "`vector` is empty or not text"),
        (EXAMPLE.replace("vector: money", "vector: mony"), "no vector 'mony'. Use one of money"),
        (EXAMPLE.replace("kind: logic", "kind: oops"), "no kind 'oops'"),
        (EXAMPLE.replace("[decimal.Decimal]", "[import decimal]"), "`imports` is malformed"),
        (EXAMPLE.replace("(prices):", "(prices)) ?:", 1), "line 1 of `bug` is not valid python"),
        (EXAMPLE + "      x = 1\n", "`twin` is not a single function"),
        (EXAMPLE + "          x = 1\n" * 40, "over 40 lines"),
        (EXAMPLE.replace("float", "Decimal"), "are the same"),
    ],
    ids=lambda value: str(len(value)),
)
def test_a_bad_file_is_refused_with_its_path_the_cause_and_the_fix(text, message):
    with pytest.raises(BruntError, match=re.escape(message)) as raised:
        load_library({PATH: text}, ["money"])
    assert str(raised.value).startswith(PATH)
