"""What the stand-ins for GitHub and GitLab share: a server, routes, faults and pages."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, unquote, urlsplit


class Refusal(Exception):
    def __init__(self, status, message, errors=(), headers=None):
        self.answer = status, {"message": message, "errors": list(errors)}, headers or {}


class FakeForge:
    prefix = ""  # what `~` stands for in a route

    def __init__(self, repo):
        """`repo` stands for the repository on the forge: its branches are the pushed ones."""
        self.repo = repo
        self.page_size = 100
        self.requests, self.pulls = [], []
        self._faults, self._ids = [], count(1)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def add_pull(self, head, base="master", **fields):
        self.pulls.append({"head": head, "base": base, **fields})
        return len(self.pulls)

    def fail(self, pattern, status, message="Failed", headers=None, times=1):
        """Turn down the next requests whose "METHOD /path" matches."""
        self._faults += [(pattern, Refusal(status, message, headers=headers))] * times

    def sha(self, name):
        if not self.repo.git("rev-list", "-1", "--ignore-missing", name, "--"):
            raise Refusal(404, "Not Found")
        return self.repo.git("rev-parse", name).strip()

    def patches(self, number):
        """The hunks of each file that a pull request changes."""
        span = "{base}...{head}".format(**self.pulls[int(number) - 1])
        for path in self.repo.git("diff", "--name-only", "-z", span).split("\0")[:-1]:
            diff = self.repo.git("--literal-pathspecs", "diff", "-U3", span, "--", path)
            yield path, diff[diff.index("\n@@") + 1 : -1] if "\n@@" in diff else ""

    def answer(self, method, target, headers, body):
        url = urlsplit(target)
        line, query = f"{method} {unquote(url.path)}", dict(parse_qsl(url.query))
        self.requests.append(line)
        for fault in self._faults:
            if re.search(fault[0], line):
                self._faults.remove(fault)
                raise fault[1]
        self.check(line, headers, body)
        for pattern, handler in self.routes(body, query).items():
            if found := re.fullmatch(pattern.replace("~", self.prefix), line):
                result = handler(*found.groups())
                return self._page(result, query) if isinstance(result, list) else (200, result, {})
        raise Refusal(404, "Not Found")

    def _page(self, items, query):
        size, page = min(int(query.get("per_page", 30)), self.page_size), int(query.get("page", 1))
        link = {"link": f'<{self.url}/repositories/1/list?page={page + 1}>; rel="next"'}
        return 200, items[size * (page - 1) : size * page], link if len(items) > size * page else {}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        try:
            answer = self.server.forge.answer(self.command, self.path, self.headers, body)
        except Refusal as refusal:
            answer = refusal.answer
        status, result, headers = answer
        if status == 200 and self.command == "POST":
            status = {"sarifs": 202, "comments": 201, "pulls": 201}.get(
                self.path.rpartition("/")[2], 200
            )
        data = json.dumps(result).encode()
        self.send_response(status)
        for name, value in {"content-length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_PUT = _serve  # noqa: N815

    def log_message(self, *_):
        pass
