import subprocess
import sys
from select import select

import psutil

from brunt.proof.limits import _WatchedRun

START_DETACHED_CHILD = """
import subprocess, sys
print(subprocess.Popen(["sleep", "600"], start_new_session=True).pid, flush=True)
sys.stdin.read()
"""


def test_a_detached_child_is_killed_after_its_parent_has_ended():
    command = [sys.executable, "-c", START_DETACHED_CHILD]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        child, run = psutil.Process(int(parent.stdout.readline())), _WatchedRun(parent)
        run._measure()
        parent.stdin.close()
        parent.wait()
        run._measure()
        assert child.status() != psutil.STATUS_ZOMBIE

        run.kill_descendants()

        assert select([parent.stdout], [], [], 300)[0]  # the child held the output open
