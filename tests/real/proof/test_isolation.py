"""What a test can see and use in the real sandbox, and what a kill leaves behind."""

import json
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.support.proving import HEAD, MEND_TOTAL, TOTAL_TEST, proof_of, shop, state_of, unit_test
from tests.support.scanning import COMMAND

pytestmark = pytest.mark.real

LOOK_AROUND = """
def works(action):
    try:
        action()
    except OSError:
        return False
    return True
actions = dict(
    network=lambda: socket.create_connection(("127.0.0.1", {port}), 5).close(),
    home=lambda: open({home!r}).close(),
    checkout=lambda: open({checkout!r}).close(),
    elsewhere=lambda: open({elsewhere!r}).close(),
    toolchain=lambda: open(sys.prefix + "/lib/written", "w").close(),
    copy=lambda: open("written", "w").close(),
)
shop.total([], 0)
assert not actions, " ".join(name for name in actions if works(actions[name]))
"""


@pytest.mark.parametrize(
    ("flags", "reached"),
    [([], "copy"), (["--unsafe-no-sandbox"], "network home checkout elsewhere toolchain copy")],
)
def test_a_test_reaches_only_its_copy(repo, author, verify, make_venv, tmp_path, flags, reached):
    """The run with no sandbox shows that each of these is there to be reached."""
    shop(repo)
    make_venv(Path.home() / "venv")
    (repo.path / ".venv").symlink_to(Path.home() / "venv")
    files = {
        "home": Path.home() / "notes",
        "checkout": repo.path / ".env",
        "elsewhere": tmp_path / "notes",
    }
    for path in files.values():
        path.write_text("private")
    with socket.create_server(("127.0.0.1", 0)) as server:
        body = LOOK_AROUND.format(
            port=server.getsockname()[1], **{k: str(v) for k, v in files.items()}
        )
        author.finds("+ count", unit_test(body, "import shop, socket, sys"))

        reason = proof_of(verify(*flags))["reason"]

    assert f"(AssertionError: {reached})" in reason


def test_no_process_in_sight_has_a_credential(repo, author, start_scan):
    shop(repo)
    body = """
        assert os.getppid() == 1, "there are other processes in sight"
        seen = b"".join(open(f"/proc/{pid}/environ", "rb").read() for pid in (1, "self"))
        assert shop.total([], 0), (b"LANG=" in seen, b"made-up" in seen)
    """
    author.finds("+ count", unit_test(body, "import os, shop"))

    with start_scan({"CLOUD_LOGIN": "made-up"}, "--no-canary", "--verify") as process:
        report = json.load(process.stdout)

    assert "(True, False)" in report["findings"][0]["proof"]["reason"]


@pytest.mark.parametrize(
    ("body", "flags", "limit"),
    [
        ("time.sleep(600)", ["--test-timeout", 3], "time limit of 3 s"),
        ("kept = b'x' * 400_000_000; time.sleep(600)", ["--test-memory", 200], "memory limit"),
        (
            "os.fork(); os.fork(); a = b'x' * 80_000_000; time.sleep(600)",
            ["--test-memory", 200],
            "memory limit",
        ),
        ("while True: print('x' * 9999)", [], "output limit"),
    ],
)
def test_a_limit_stops_the_run_and_proves_nothing(
    repo, author, verify, scratch, monkeypatch, body, flags, limit
):
    shop(repo)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    author.finds("+ count", unit_test(body, "import os, time"))

    proof = proof_of(verify(*flags))

    assert (proof["level"], limit in proof["reason"]) == (0, True), proof["reason"]
    assert eventually(lambda: not processes_in(scratch))


def processes_in(folder, word=""):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            line = " ".join(process.cmdline())
            if str(folder) in line and word in line:
                found.append(process)
    return found


def eventually(condition):
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(FileNotFoundError):  # a file was removed while the condition read it
            if condition():
                return True
        time.sleep(0.02)
    return condition()


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.mark.parametrize("flags", [[], ["--unsafe-no-sandbox"]])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_kill_during_a_run_leaves_nothing(repo, author, start_scan, scratch, number, flags):
    shop(repo)
    body = "subprocess.run([sys.executable, '-c', 'import time; time.sleep(600)', __file__])"
    author.finds("+ count", unit_test(body, "import subprocess, sys"))
    before = state_of(repo.path)

    with start_scan({"TMPDIR": str(scratch)}, "--no-canary", "--fix", *flags) as process:
        assert eventually(lambda: processes_in(scratch, "time.sleep"))
        process.send_signal(number)
        printed = process.stdout.read()

    assert eventually(lambda: not processes_in(scratch) and not any(scratch.iterdir()))
    assert state_of(repo.path) == before
    if number != signal.SIGKILL:
        assert (process.returncode, len(json.loads(printed)["findings"])) == (3, 1)


# Counts every process that brunt starts, and every step of the write, and dies at the Nth.
DIES_AT = """
import os, signal, sys
from brunt.cli import main
left, in_proof = int(sys.argv.pop(1)), False
def hook(event, arguments):
    global left, in_proof
    in_proof = in_proof or "brunt-cleanup" in str(event == "subprocess.Popen" and arguments)
    if in_proof and event in EVENTS and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)
EVENTS = sys.argv.pop(1).split(",")
sys.addaudithook(hook)
main()
"""


@pytest.mark.parametrize(("events", "stride"), [("subprocess.Popen", 6), ("os.chown,os.rename", 1)])
def test_sigkill_at_any_step_of_a_fix_leaves_the_repository_as_it_was(
    repo, author, scratch, monkeypatch, events, stride
):
    shop(repo)
    author.finds("+ count", TOTAL_TEST, patches=[[MEND_TOTAL]])
    monkeypatch.setenv("TMPDIR", str(scratch))
    before = state_of(repo.path)
    scan = ["scan", "master..HEAD", "--no-canary", "--fix"]

    for step in range(0, 1000, stride):
        command = [COMMAND[0], "-c", DIES_AT, str(step), events, *scan]
        status = subprocess.run(command, cwd=repo.path, capture_output=True).returncode
        if status != -9 or (repo.path / "shop.py").read_text() != HEAD:  # the fix is in place
            break
        assert repo.git("--no-optional-locks", "status", "--porcelain") == ""
        assert eventually(lambda: state_of(repo.path) == before)

    assert step >= 2 * stride
    assert (repo.path / "shop.py").read_text() == HEAD.replace(*MEND_TOTAL[1:])
    assert eventually(lambda: not processes_in(scratch) and not any(scratch.iterdir()))
