import os

import anyio
import pytest

from brunt.processes import STDERR_KEPT, find_program, run_program
from brunt.providers.base import Fault, ProviderError
from brunt.providers.programs.command import run_reviewer
from tests.support.processes import has_ended, write_program, written_pids

pytestmark = pytest.mark.anyio


async def shell(script, **options):
    with anyio.fail_after(30):
        return await run_program(["/bin/sh", "-c", script], env=dict(os.environ), **options)


async def test_input_larger_than_a_pipe_comes_back_whole():
    text = "é\u2028\r\n" * 200_000
    assert (await shell("cat", stdin=text)).stdout == text


@pytest.mark.parametrize("size", [0, 10, 1_000_000])
async def test_a_program_may_exit_without_reading(size):
    done = await shell("echo no licence >&2; exit 4", stdin="x" * size)
    assert done.failure("tool", {}) == "tool exited with status 4: no licence"


async def test_a_killed_program_is_reported_with_its_signal():
    done = await shell("kill -9 $$")
    assert done.failure("tool", {}) == "tool was killed by signal 9 and printed nothing"


async def test_endless_output_is_stopped():
    with pytest.raises(ProviderError, match="more than the limit of 8 MiB") as caught:
        await run_reviewer(["yes"], os.environ, "")
    assert caught.value.fault is Fault.MALFORMED


async def test_only_the_end_of_stderr_is_kept():
    done = await shell(r"yes | head -c 500000 >&2; printf 'the \033[2Jcause' >&2; exit 1")
    assert len(done.stderr) == STDERR_KEPT
    assert done.failure("tool", {}).endswith("the <U+001B>[2Jcause")


async def test_cancelling_kills_grandchildren_that_ignore_signals(tmp_path):
    script = "trap '' TERM INT; sleep 600 & echo $$ $! > pids; wait"
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(lambda: shell(script, cwd=tmp_path, stdin="x" * 1_000_000))
        pids = await written_pids(tmp_path / "pids")
        tasks.cancel_scope.cancel()
    assert [has_ended(pid) for pid in pids] == [True, True]


async def test_a_child_left_behind_neither_holds_up_the_answer_nor_survives():
    done = await shell("sleep 600 & echo $!")
    assert done.status == 0
    assert has_ended(int(done.stdout))


async def test_a_file_that_cannot_run_stops_the_scan(tmp_path):
    program = write_program(tmp_path / "tool", "")
    program.write_text("#!/no/such/interpreter\n")
    with pytest.raises(ProviderError, match="could not start") as caught:
        await run_reviewer([str(program)], {}, "")
    assert caught.value.fault is Fault.FATAL


@pytest.mark.parametrize("entry", ["", ".", "bin"])
def test_programs_are_never_found_through_the_current_folder(entry, tmp_path, monkeypatch):
    write_program(tmp_path / "repo" / entry / "tool", "")
    installed = write_program(tmp_path / "installed" / "tool", "")
    monkeypatch.chdir(tmp_path / "repo")
    assert find_program("tool", {"PATH": entry}) is None
    assert find_program("tool", {"PATH": f"{entry}:{installed.parent}"}) == str(installed)
