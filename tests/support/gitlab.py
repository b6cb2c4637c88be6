"""GitLab's API on loopback, backed by a real git repository. It enforces the documented rules.

with FakeGitLab(repo) as gitlab:
    number = gitlab.add_pull("change")  # against master
    env = gitlab.pipeline(number)       # its CI variables, and GITLAB_TOKEN
"""

import re
from datetime import UTC, datetime, timedelta

from unidiff import PatchSet

from tests.support.forge import FakeForge, Refusal

TOKEN = "made-up-gitlab-token-0123456789"
PROJECT = "7"
BOT = "project_7_bot"


class FakeGitLab(FakeForge):
    prefix = f"/api/v4/projects/{PROJECT}"

    def __init__(self, repo):
        super().__init__(repo)
        self.access = {}  # levels, by user name
        self.discussions, self.label_events = [], []
        self._users, self._pushed = [BOT], {}

    @property
    def env(self):
        api = f"{self.url}/api/v4"
        return {"CI_API_V4_URL": api, "CI_PROJECT_ID": PROJECT, "GITLAB_TOKEN": TOKEN}

    @property
    def threads(self):
        return [each for each in self.discussions if not each["individual_note"]]

    @property
    def notes(self):
        return [note for each in self.discussions for note in each["notes"]]

    def pipeline(self, number):
        version = self._version(number)
        return self.env | {
            "CI": "true",
            "GITLAB_CI": "true",
            "CI_MERGE_REQUEST_IID": str(number),
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": version["base_commit_sha"],
            "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "",
            "CI_COMMIT_SHA": version["head_commit_sha"],
        }

    def add_note(self, name, body, to=None, **fields):
        if re.search(r"^/[a-z]", re.sub(r"(?ms)^```.*?^```", "", body), re.MULTILINE):
            raise Refusal(400, "This note would run a quick action")
        note = {"id": next(self._ids), "author": self._user(name), "body": body, **fields}
        if to is None:
            is_alone = "position" not in fields
            to = {"id": f"{note['id']:040x}", "individual_note": is_alone, "notes": []}
            self.discussions.append(to)
        to["notes"].append(note)
        return note

    def add_label(self, name, label, action="add"):
        event = {"user": self._user(name), "label": {"name": label}, "action": action}
        self.label_events.append(event | {"created_at": self._now()})

    def check(self, line, headers, body):
        if headers.get("private-token") != TOKEN:
            raise Refusal(401, "401 Unauthorized")

    def routes(self, body, query):
        request = r"~/merge_requests/(\d+)"
        return {
            "GET /api/v4/user": lambda: self._user(BOT),
            r"GET ~/members/all/(\d+)": self._member,
            f"GET {request}": lambda n: {"iid": int(n), "web_url": f"{self.url}/mr/{n}"},
            f"GET {request}/versions": lambda number: [self._version(number)],
            f"GET {request}/diffs": lambda number: [
                {"old_path": path, "new_path": path, "diff": f"{patch}\n"}
                for path, patch in self.patches(number)
            ],
            f"GET {request}/resource_label_events": lambda _: self.label_events,
            f"GET {request}/notes": lambda _: self.notes,
            f"POST {request}/notes": lambda _: self.add_note(BOT, body["body"]),
            rf"PUT {request}/notes/(\d+)": lambda _, id_: _edit(self.notes, int(id_), body),
            f"GET {request}/discussions": lambda _: self.discussions,
            f"POST {request}/discussions": lambda number: self._discuss(number, **body),
            rf"PUT {request}/discussions/(\w+)": lambda _, id_: self._resolve(id_, body),
        }

    def _user(self, name):
        self._users += [name] * (name not in self._users)
        return {"id": self._users.index(name), "username": name}

    def _member(self, id_):
        if (name := self._users[int(id_)]) not in self.access:
            raise Refusal(404, "404 Not found")
        return {"access_level": self.access[name]}

    def _now(self):
        return (datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=next(self._ids))).isoformat()

    def _version(self, number):
        pull = self.pulls[int(number) - 1]
        start, head = self.sha(pull["base"]), self.sha(pull["head"])
        return {
            "base_commit_sha": self.repo.git("merge-base", start, head).strip(),
            "start_commit_sha": start,
            "head_commit_sha": head,
            "created_at": self._pushed.setdefault(head, self._now()),
        }

    def _discuss(self, number, body, position):
        version, path = self._version(number), position["new_path"]
        patch = dict(self.patches(number)).get(path, "")
        lines = {
            (line.source_line_no, line.target_line_no)
            for hunk in PatchSet(f"--- a\n+++ b\n{patch}\n")[0]
            for line in hunk
        }
        ends = ("base", "start", "head")
        if (
            any(position[f"{end}_sha"] != version[f"{end}_commit_sha"] for end in ends)
            or (position["position_type"], position["old_path"]) != ("text", path)
            or (position.get("old_line"), position.get("new_line")) not in lines
        ):
            raise Refusal(400, '400 Bad request - Note {:line_code=>["can\'t be blank"]}')
        self.add_note(BOT, body, position=position, resolved=False)
        return self.discussions[-1]

    def _resolve(self, id_, body):
        (thread,) = (each for each in self.threads if each["id"] == id_)
        for note in thread["notes"]:
            note.update(body)
        return thread


def _edit(notes, id_, body):
    (note,) = (each for each in notes if each["id"] == id_)
    note |= body
    return note
