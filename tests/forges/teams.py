"""The same things done to a pull request on either forge, each CI run on a fresh runner."""

import json
import re
import tempfile

from tests.support.github import FakeGitHub
from tests.support.gitlab import FakeGitLab

TRUST = "brunt:trust"


class Team:
    """`maintainer` has write access, and `author` has none."""

    def __init__(self, forge, brunt, monkeypatch, folder):
        self.forge, self.repo = forge, forge.repo
        self._brunt, self._monkeypatch, self._folder = brunt, monkeypatch, folder
        forge.add_pull("change")

    def run(self, *options, queued=False):
        cache = tempfile.mkdtemp(dir=self._folder)
        with self._monkeypatch.context() as patch:
            if queued:
                self.repo.git("switch", "-q", "--detach", "master")
                self.repo.git("merge", "-q", "--no-ff", "change")
            for name, value in (self.variables(queued) | {"XDG_CACHE_HOME": cache}).items():
                patch.setenv(name, value)
            args = ("--pr-comment", "--trust-label", TRUST, "--format", "json", *options)
            run = self._brunt("scan", *args)
        self.repo.git("switch", "-q", "change")
        return run

    @property
    def summary(self):
        (only,) = self.summaries
        return only["body"]

    @property
    def states(self):
        """Each thread's title, and whether it is open."""
        return sorted((title_of(first), is_open) for first, is_open in self.threads)

    def thread(self, title):
        return next(first for first, _ in self.threads if title_of(first) == title)


class OnGitHub(Team):
    stand_in = FakeGitHub

    def __init__(self, *args):
        super().__init__(*args)
        self.forge.permissions["maintainer"] = "write"
        self._labels, self._event = [], {}

    @property
    def summaries(self):
        return self.forge.comments

    @property
    def threads(self):
        firsts = [each for each in self.forge.review_comments if "in_reply_to_id" not in each]
        return [(each, each["id"] not in self.forge.resolved) for each in firsts]

    def reply(self, who, title, body):
        first = self.thread(title)["id"]
        self.forge.add_comment(who, body, to=self.forge.review_comments, in_reply_to_id=first)

    def label(self, who, name):
        self._labels.append({"name": name})
        self._event = {"action": "labeled", "label": {"name": name}, "sender": {"login": who}}

    def variables(self, queued):
        event = self._event | {"pull_request": self.forge.pull(1) | {"labels": self._labels}}
        if queued:
            base, head = self.forge.sha("master"), self.forge.sha("HEAD")
            ref = f"refs/heads/gh-readonly-queue/master/pr-1-{base}"
            event = {"merge_group": {"base_sha": base, "head_sha": head, "head_ref": ref}}
        file, self._event = self._folder / "event.json", {}
        file.write_text(json.dumps(event))
        return self.forge.env | {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_PATH": str(file)}


class OnGitLab(Team):
    stand_in = FakeGitLab

    def __init__(self, *args):
        super().__init__(*args)
        self.forge.access |= {"maintainer": 30, "author": 20}

    @property
    def summaries(self):
        return [each["notes"][0] for each in self.forge.discussions if each["individual_note"]]

    @property
    def threads(self):
        return [(each["notes"][0], not each["notes"][0]["resolved"]) for each in self.forge.threads]

    def reply(self, who, title, body):
        thread = next(each for each in self.forge.threads if title_of(each["notes"][0]) == title)
        self.forge.add_note(who, body, to=thread)

    def label(self, who, name):
        self.forge.add_label(who, name)

    def variables(self, queued):
        train = {
            "CI_MERGE_REQUEST_EVENT_TYPE": "merge_train",
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": self.forge.sha("change"),
            "CI_COMMIT_SHA": self.forge.sha("HEAD"),
        }
        return self.forge.pipeline(1) | (train if queued else {})


def title_of(comment):
    return re.search(r":\*\* (.*?) \(", comment["body"])[1]
