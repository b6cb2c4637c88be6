"""GitHub's API on loopback, backed by a real git repository. It enforces the documented rules.

with FakeGitHub(repo) as github:
    number = github.add_pull("change")  # against master
    env = github.env                    # GITHUB_API_URL, GITHUB_REPOSITORY, GITHUB_TOKEN
"""

import base64
import gzip
import json
import re
from urllib.parse import unquote

from tests.support.forge import FakeForge, Refusal

TOKEN = "made-up-github-token-0123456789"
REPOSITORY = "acme/shop"
BOT = "github-actions[bot]"
LONGEST_BODY = 65_536
FORBIDDEN = "Resource not accessible by integration"


class FakeGitHub(FakeForge):
    prefix = f"/repos/{REPOSITORY}"

    def __init__(self, repo):
        super().__init__(repo)
        self.login = BOT  # the token's owner
        self.read_only = False  # as on a fork's pull request
        self.may_resolve = True  # which takes `contents: write`
        self.permissions = {}  # by login
        self.without_patch = set()  # paths whose diff is too large to show
        self.processing = [{"processing_status": "pending"}, {"processing_status": "complete"}]
        self.comments, self.reviews, self.review_comments = [], [], []
        self.uploads, self.analyses, self.alerts = [], [], []
        self.resolved = set()  # the ids of threads' first comments

    @property
    def env(self):
        return {"GITHUB_API_URL": self.url, "GITHUB_REPOSITORY": REPOSITORY, "GITHUB_TOKEN": TOKEN}

    def add_comment(self, login, body, to=None, **fields):
        comment = {"id": next(self._ids), "user": {"login": login}, "body": body, **fields}
        comment["html_url"] = f"{self.url}/{REPOSITORY}/comments/{comment['id']}"
        (self.comments if to is None else to).append(comment)
        return comment

    def pull(self, number):
        if not 0 < int(number) <= len(self.pulls):
            raise Refusal(404, "Not Found")
        pull = self.pulls[int(number) - 1]
        ends = {end: {"ref": pull[end], "sha": self.sha(pull[end])} for end in ("base", "head")}
        return {"number": int(number), "html_url": f"{self.url}/{REPOSITORY}/pull/{number}", **ends}

    def check(self, line, headers, body):
        if headers.get("authorization") != f"Bearer {TOKEN}":
            raise Refusal(401, "Bad credentials")
        if self.read_only and not line.startswith(("GET", "POST /graphql")):
            raise Refusal(403, FORBIDDEN)
        if len(body.get("body", "")) > LONGEST_BODY:
            raise Refusal(422, "Validation Failed", [{"message": "Body is too long"}])

    def routes(self, body, query):
        return {
            "GET /user": self._user,
            "POST /graphql": lambda: self._graphql(**body),
            r"GET ~/collaborators/(.+)/permission": lambda login: {
                "permission": self.permissions.get(login, "read")
            },
            r"GET ~/git/ref/(.+)": lambda ref: {"object": {"sha": self.sha(f"refs/{ref}")}},
            r"GET ~/compare/(\w+)\.\.\.(\w+)": self._compare,
            "POST ~/pulls": lambda: self._open_pull(body),
            r"GET ~/pulls/(\d+)": self.pull,
            r"GET ~/pulls/(\d+)/files": self._files,
            r"GET ~/pulls/\d+/comments": lambda: self.review_comments,
            r"POST ~/pulls/(\d+)/reviews": lambda number: self._review(number, body),
            r"GET ~/issues/\d+/comments": lambda: self.comments,
            r"POST ~/issues/\d+/comments": lambda: self.add_comment(self.login, body["body"]),
            r"PATCH ~/issues/comments/(\d+)": lambda id_: self._edit(int(id_), body),
            "POST ~/code-scanning/sarifs": lambda: self._upload(body),
            r"GET ~/code-scanning/sarifs/\w+": self._status,
            "GET ~/code-scanning/(analyses|alerts)": lambda what: self._scanning(what, query),
        }

    def _graphql(self, query, variables=None):
        if "viewer" in query:
            return {"data": {"viewer": {"login": self.login}}}
        if mutation := re.search(r"(un)?resolveReviewThread", query):
            if self.read_only or not self.may_resolve:
                return {"data": {mutation[0]: None}, "errors": [{"message": FORBIDDEN}]}
            change = self.resolved.discard if mutation[1] else self.resolved.add
            change(int(variables["threadId"].removeprefix("PRRT_")))
            return {"data": {mutation[0]: {"thread": {"id": variables["threadId"]}}}}
        nodes = [
            {"id": f"PRRT_{id_}", "isResolved": id_ in self.resolved}
            | {"comments": {"nodes": [{"databaseId": id_}]}}
            for id_ in (each["id"] for each in self.review_comments if "in_reply_to_id" not in each)
        ]
        start = int(variables.get("after", 0))
        end = start + self.page_size
        page = {"hasNextPage": end < len(nodes), "endCursor": str(end)}
        threads = {"pageInfo": page, "nodes": nodes[start:end]}
        return {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}}

    def _user(self):
        if self.login.endswith("[bot]"):
            raise Refusal(403, FORBIDDEN)
        return {"login": self.login}

    def _compare(self, base, head):
        span = f"{self.sha(base)}...{self.sha(head)}"
        behind, ahead = map(int, self.repo.git("rev-list", "--count", "--left-right", span).split())
        names = ["identical", "ahead", "behind", "diverged"]
        return {"status": names[bool(ahead) + 2 * bool(behind)]}

    def _open_pull(self, body):
        branches = self.repo.git("branch", "--format=%(refname:short)").split()
        for end in ("head", "base"):
            if body[end] not in branches:
                raise Refusal(422, "Validation Failed", [{"field": end, "code": "invalid"}])
        if any(pull["head"] == body["head"] for pull in self.pulls):
            raise Refusal(422, "Validation Failed", [{"message": "A pull request already exists"}])
        return self.pull(self.add_pull(**body))

    def _files(self, number):
        return [
            {"filename": path} | ({"patch": patch} if is_shown else {})
            for path, patch in self.patches(number)
            for is_shown in [patch and path not in self.without_patch]
        ]

    def _review(self, number, body):
        if body["event"] != "COMMENT" or not body.get("body"):
            raise Refusal(422, "Unprocessable Entity")
        patches = {file["filename"]: file.get("patch", "") for file in self._files(number)}
        for comment in body["comments"]:
            first, last = comment.get("start_line", comment["line"]), comment["line"]
            in_one_hunk = any(
                first in lines and last in lines
                for lines in _right_sides(patches.get(comment["path"], ""))
            )
            if not in_one_hunk or comment.get("start_line", 0) >= last:
                raise Refusal(422, "Unprocessable Entity", ["Line could not be resolved"])
            if len(comment["body"]) > LONGEST_BODY:
                raise Refusal(422, "Unprocessable Entity", ["Body is too long"])
        for comment in body["comments"]:
            commit = {"commit_id": body["commit_id"]}
            self.add_comment(self.login, to=self.review_comments, **comment, **commit)
        return self.add_comment(self.login, to=self.reviews, **body)

    def _edit(self, id_, body):
        comment = next(each for each in self.comments if each["id"] == id_)
        comment["body"] = body["body"]
        return comment

    def _upload(self, body):
        """An upload is the whole truth for its category and ref: other open alerts close."""
        packed, ref = base64.b64decode(body["sarif"], validate=True), body["ref"]
        if not re.fullmatch(r"refs/(heads/.+|tags/.+|pull/\d+/(head|merge))", ref):
            raise Refusal(400, "Invalid ref")
        (run,) = json.loads(gzip.decompress(packed))["runs"]
        self.uploads.append(body | {"run": run})
        where = {"ref": ref, "category": run["automationDetails"]["id"].rpartition("/")[0]}
        self.analyses.insert(0, where | {"commit_sha": self.sha(body["commit_sha"])})
        known = {alert["key"]: alert for alert in self.alerts if where.items() <= alert.items()}
        for alert in known.values():
            alert["state"] = "fixed" if alert["state"] == "open" else alert["state"]
        for result in run["results"]:
            path = unquote(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"])
            key = (result["ruleId"], path, result["partialFingerprints"]["primaryLocationLineHash"])
            if key in known:
                known[key]["state"] = known[key]["state"].replace("fixed", "open")
                continue
            instance = where | {"location": {"path": path}}
            alert = {"number": len(self.alerts) + 1, "state": "open", "rule": {"id": key[0]}}
            self.alerts.append(where | alert | {"key": key, "most_recent_instance": instance})
        return {"id": f"sarif{len(self.uploads)}"}

    def _status(self):
        return self.processing.pop(0) if len(self.processing) > 1 else self.processing[0]

    def _scanning(self, what, query):
        if not self.analyses:
            raise Refusal(404, "no analysis found")
        wanted = {key: query[key] for key in ("ref", "state") if key in query}
        return [each for each in getattr(self, what) if wanted.items() <= each.items()]


def _right_sides(patch):
    for start, length in re.findall(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", patch, re.MULTILINE):
        yield range(int(start), int(start) + int(length or 1))
