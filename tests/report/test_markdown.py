import re

import pytest
from hypothesis import given
from markdown_it import MarkdownIt

from brunt.report.markdown import render_markdown
from brunt.report.markup import prose
from tests.support.reports import finding, markup, report, report_full_of

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def outline(text):
    return [token.type for token in PARSER.parse(text)]


def failed(number):
    return [
        {"path": f"src/é{each}.py", "state": "failed", "reason": "HTTP 500"}
        for each in range(number)
    ]


def test_a_finding_shows_its_code_its_reason_and_its_fix():
    excerpt = [{"line": 3, "mark": "+", "text": "return a - b"}]
    found = finding(scenario="It subtracts.", replacement="return a + b", excerpt=excerpt)
    page = PARSER.render(render_markdown(report(found), files_url="https://example.com/blob/c"))
    assert page.startswith("<h2>brunt FAILED: 1 finding, 1 gating")
    assert '<a href="https://example.com/blob/c/a.py#L3"><code>a.py:3</code></a>' in page
    assert '<code class="language-diff">+ return a - b\n</code>' in page
    assert "It subtracts." in page
    assert "<code>return a + b\n</code>" in page


@pytest.mark.parametrize("status", ["incomplete", "untrusted"])
def test_a_scan_that_is_not_complete_never_reads_as_clean(status):
    text = render_markdown(report(status=status, files=failed(1)))
    assert text.startswith(f"## brunt {status.upper()}: this is no clean result")
    assert "HTTP 500\n  - `src/é0.py`" in text
    assert "no findings" not in text


def test_ordinary_sentences_are_left_as_they_are():
    sentence = "When user_id is 0, `total()` returns -1 (not 'None') & the caller's loop ends."
    assert prose(sentence) == sentence


@given(markup)
def test_no_text_changes_the_page_or_speaks_outside_code(text):
    page = render_markdown(report_full_of(text))
    assert outline(page) == outline(render_markdown(report_full_of("plain")))
    assert not re.search(r"^\s*::|##\[", page, re.MULTILINE)
    for token in (child for block in PARSER.parse(page) for child in block.children or ()):
        assert token.type in ("text", "code_inline", "strong_open", "strong_close")
        if token.type == "text":
            assert not re.search(r"@|://|www\.|#\d|GH-\d|:tada:|\$x", token.content)


def test_details_give_way_before_findings_and_findings_before_failed_files():
    findings = [finding(line=line, scenario="Long story. " * 40) for line in range(1, 101)]
    long = report(*findings, status="incomplete", files=failed(200))
    roomy, tight = (render_markdown(long, most_bytes=size) for size in (20_000, 7_000))
    assert len(roomy.encode()) <= 20_000
    assert len(tight.encode()) <= 7_000
    assert roomy.count("Wrong sum") == 100 > roomy.count("**Why:**") > 0
    assert roomy.count("src/é") == tight.count("src/é") == 200
    assert f"**{100 - tight.count('Wrong sum')} more did not fit" in tight


def test_more_failed_files_than_fit_are_counted():
    text = render_markdown(report(status="incomplete", files=failed(5000)), most_bytes=65_000)
    assert len(text.encode()) <= 65_000
    assert "5000 FAILED" in text
    assert f"**{5000 - text.count('src/é'):,} more did not fit" in text
