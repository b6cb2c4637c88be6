import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from brunt.bench.store import RunStore
from tests.support.benching import case, found, made_up_run, store_run

STORED = Path(__file__).with_name("format_1")
HOSTILE = '</title><script>x</script>"><img src=//example.com> | [a](b) \x1b[2J ##[error]'


class Tags(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names, self.attributes = [], set()
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.names.append(tag)
        self.attributes |= {name for name, _ in attrs}


@pytest.fixture
def store(repo):
    return RunStore(repo.path)


@pytest.fixture
def stored(store):
    """A run as release 1.0 wrote it. Never regenerate it: users have runs like it."""
    shutil.copytree(STORED, store.folder("20270101-120000-01"))
    return store.folder("20270101-120000-01")


def test_a_run_in_the_first_format_still_opens(brunt, stored):
    assert brunt("bench", "report").exit_code == 0
    one, vote = json.loads((stored / "summary.json").read_text())["variants"]
    assert one["scans"] == {"planned": 6, "complete": 4, "untrusted": 1, "failed": 1, "pending": 0}
    assert (one["scores"]["recall"], vote["scores"]["recall"]) == (0.5, 0.5)
    assert "settings.runs" in brunt("bench", "compare", "last:one", "last:vote").stdout


def test_a_newer_or_damaged_run_is_named_and_hides_no_other(brunt, store, stored):
    newer = shutil.copytree(stored, store.folder("20270102-120000-01"))
    (newer / "run.json").write_text('{"version": 2}')
    damaged = shutil.copytree(stored, store.folder("20270103-120000-01"))
    (damaged / "scans.jsonl").write_text("{}\n")
    run = brunt("bench", "list")
    assert stored.name in run.stdout
    assert "Upgrade brunt" in run.stderr
    assert "line 1, is damaged" in run.stderr


def test_runs_that_start_at_once_get_their_own_ids(store):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(store.new_id, [datetime.now(UTC)] * 16))) == 16


def test_a_symlinked_store_is_refused(brunt, repo, tmp_path):
    (repo.path / ".brunt").symlink_to(tmp_path)
    assert "symlink" in brunt("bench", "list").stderr


def test_text_stays_text_in_every_format_and_the_page_loads_nothing(brunt, store):
    def reviewer(_, repeat):
        if repeat == 3:
            return {"outcome": "failed", "reason": HOSTILE}
        return {"found": [found(10), found(50, title=HOSTILE, path=HOSTILE, vector=HOSTILE)]}

    cases = [case(HOSTILE, 10), case("b")]
    run = made_up_run(cases, 3, **{HOSTILE: reviewer, "other": reviewer})
    manifest = run.manifest.model_copy(update={"label": HOSTILE})
    store_run(store, run.model_copy(update={"manifest": manifest}))
    markdown, _, html = (Path(p).read_text() for p in brunt("bench", "report").stdout.splitlines())
    page = Tags(html)
    assert page.names.count("svg") == 3
    assert not page.attributes & {"src", "href"}
    rendered = Tags(MarkdownIt().enable("table").render(markdown))
    assert not {"script", "img", "a", "link"} & {*page.names, *rendered.names}
    assert "\x1b" not in markdown + html
    for command in (["list"], ["compare", "last:other", "last"]):
        printed = brunt("bench", *command).stdout
        assert "<script>" in printed
        assert "\x1b" not in printed
        assert "##[" not in printed


def test_the_summary_to_publish_has_no_finding_path_or_address(brunt, repo, stored):
    brunt("bench", "report", "-o", "public/scores.json")
    assert [path.name for path in (repo.path / "public").iterdir()] == ["scores.json"]
    text = (repo.path / "public/scores.json").read_text()
    assert '"recall": 0.5' in text
    assert not [word for word in ("bug0", "127.0.0.1", "Wrong", "/home") if word in text]


def test_runs_of_different_changes_are_not_compared(brunt, store, stored):
    store_run(store, made_up_run([case("a", 10)], 1, one=lambda *_: [10]))
    run = brunt("bench", "compare", "20270101-00", "20270101-12:one")
    assert (run.exit_code, "no change in common" in run.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("scans.jsonl", '"repeat":2', '"repeat":3'),
        ("run.json", '"variants": [', '"variants": [], "other": ['),
        ("run.json", '"cases": [', '"cases": [], "other": ['),
    ],
)
def test_a_run_whose_files_disagree_is_called_damaged(brunt, stored, name, old, new):
    (stored / name).write_text((stored / name).read_text().replace(old, new))
    run = brunt("bench", "report")
    assert (run.exit_code, "is damaged" in run.stderr) == (2, True)
