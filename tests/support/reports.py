"""Reports made without a scan, and text that tries to be more than text."""

from hypothesis import strategies as st

from brunt.report.model import Canaries, FileEntry, Finding, Report, ScanInfo, Usage

MARKUP = [
    *("<img src=x>", "<!--", "</details>", "![a](http://example.com/a.png)", "[a](1)", "[^1]"),
    *("@octocat", "&#64;octocat", "\\@octocat", "a@example.com", "www.example.com", "#12", "GH-12"),
    *("https://example.com", "```", "~~~", "`", "``", "`a`", "**", "_", "$x$", ":tada:", "\\", "|"),
    *("{0}", "}", "::error::x", "##[error]x", "\n", "\r", "\n# ", "\u202e", " ", "a", ".", "]("),
]
markup = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=8).map("".join)


def finding(**fields):
    line = fields.get("line", 3)
    plain = {"path": "a.py", "line": line, "end_line": line, "fingerprint": f"{line:020x}"}
    plain |= {"vector": "correctness", "kind": "logic", "severity": "high", "gates": True}
    return Finding(**{"title": "Wrong sum", **plain, **fields})


def report(*findings, scan=None, **fields):
    about = {"brunt_version": "1.0.0", "input": "range", "label": "master..HEAD", "seconds": 1}
    about |= {"provider": "anthropic", "vectors": ("correctness", "security"), "started_at": ""}
    plain = {"status": "complete", "files": [FileEntry(path="a.py", state="reviewed")]}
    plain |= {"canaries": Canaries(planted=3, caught=3), "usage": Usage()}
    return Report(scan=ScanInfo(**about | (scan or {})), findings=findings, **plain | fields)


def report_full_of(text):
    """With this text wherever code, a server or the model has a say."""
    worded = dict.fromkeys(("path", "title", "scenario", "fix", "replacement"), text)
    excerpt = [{"line": 3, "mark": " ", "text": text}]
    each = finding(**worded, excerpt=excerpt, related=[{"path": text, "line": 1, "text": text}])
    return report(
        each,
        status="incomplete",
        scan={"label": text, "model": text, "scope": [text]},
        summary=text,
        notes=[text],
        files=[{"path": text, "state": state, "reason": text} for state in ("failed", "skipped")],
        stages=[{"name": "review", "state": "failed", "reason": text}],
        suppressed=[{**dict(each), "reason": text}],
    )
