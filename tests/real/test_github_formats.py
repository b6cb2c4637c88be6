import json
import re
import subprocess
from html.parser import HTMLParser

import jsonschema
import pytest
from hypothesis import given, settings

from brunt.report.markdown import render_markdown
from brunt.report.sarif import render_sarif
from brunt.vectors import all_kinds
from tests.support.reports import MARKUP, finding, markup, report, report_full_of
from tests.support.tools import TOOLS, tool

pytestmark = pytest.mark.real

SCHEMA = TOOLS / "node_modules/@microsoft/sarif-multitool-linux/sarif-2.1.0.json"
CODE = """\
def total(price, tax):
    net = price - tax
    net = net - 1
    fee = 3  # brunt: ignore it is a flat fee
    return net * fee
"""


def multitool_errors(files, rule_kind, tmp_path):
    """It exits 0 whatever it finds."""
    result = tmp_path / "result.sarif"
    options = ["--rule-kind", rule_kind, "-o", result, "--log", "ForceOverwrite"]
    subprocess.run([tool("sarif-multitool"), "validate", *files, *options], check=True)
    (run,) = json.loads(result.read_text("utf-8-sig"))["runs"]
    assert run["invocations"][0]["executionSuccessful"]
    return [each for each in run["results"] if each.get("level") == "error"]


@pytest.mark.parametrize("rule_kind", ["Sarif", "Gh"])
def test_sarif_passes_the_schema_and_the_multitool(repo, model, brunt, tmp_path, rule_kind):
    repo.change({}, {"my code/é.py": CODE, "logo.png": "x"})
    model.flag("price - tax", replacement="    net = price + tax")
    model.flag("net - 1", quote="nowhere to be found")
    model.flag("fee = 3")
    scans = [["master..HEAD", "--trust-change"], ["HEAD..HEAD"]]
    logs = [brunt("scan", *each, "--format", "sarif").stdout for each in scans]
    assert [len(json.loads(log)["runs"][0]["results"]) for log in logs] == [2, 0]
    every_kind = [finding(kind=kind, vector="custom") for kind in all_kinds()]
    logs += map(render_sarif, [report(*every_kind), report_full_of(" ".join(MARKUP))])
    files = [tmp_path / f"{number}.sarif" for number in range(len(logs))]
    for file, log in zip(files, logs, strict=True):
        jsonschema.validate(json.loads(log), json.loads(SCHEMA.read_text("utf-8-sig")))
        file.write_text(log)
    assert multitool_errors(files, rule_kind, tmp_path) == []

    files[0].write_text(logs[0].replace("%20", " ").replace('"locations"', '"relatedLocations"'))
    assert multitool_errors(files[:1], rule_kind, tmp_path)


class Page(HTMLParser):
    def __init__(self, markdown):
        import cmarkgfm

        super().__init__()
        self.tags, self.words, self._in_code = [], "", False
        unsafe = cmarkgfm.Options.CMARK_OPT_UNSAFE | cmarkgfm.Options.CMARK_OPT_FOOTNOTES
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, unsafe))

    def handle_starttag(self, tag, attrs):
        self._in_code = tag == "code"
        self.tags += [] if self._in_code else [tag]

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        self.words += " " if self._in_code else data


@settings(max_examples=2000)
@given(markup)
def test_text_stays_text_in_githubs_own_markdown_parser(text):
    page = Page(render_markdown(report_full_of(text)))
    assert page.tags == Page(render_markdown(report_full_of("plain"))).tags
    assert not re.search(r"@|://|www\.|#\d|GH-\d|:tada:|\$x", page.words)
