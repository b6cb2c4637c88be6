"""What needs no llama.cpp. The rest is in test_conformance.py and tests/real/."""

import json
import sys

import anyio
import pytest

from brunt.errors import BruntError
from brunt.providers.base import Fault, ProviderError, ProviderOptions
from brunt.providers.programs.local import (
    MOST_CHARACTERS,
    LocalProvider,
    bounded,
    fills_its_list,
    without_cut_replacements,
)
from brunt.providers.programs.local_worker import pick_files
from tests.support.processes import has_ended, written_pids
from tests.support.providers import opened

pytestmark = pytest.mark.anyio


@pytest.fixture
def open_with_library(tmp_path, monkeypatch):
    """Opens the provider with an xllamacpp whose import runs the given code."""
    for name in ("xllamacpp.py", "huggingface_hub.py", "model.gguf"):
        (tmp_path / name).touch()
    monkeypatch.syspath_prepend(tmp_path)

    async def run(code):
        (tmp_path / "xllamacpp.py").write_text(code)
        async with opened("local", {"PYTHONPATH": str(tmp_path)}, str(tmp_path / "model.gguf")):
            pytest.fail("it opened")

    return run


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(BruntError, match=r"pipx install --force '\.\[local\]'"):
        LocalProvider(ProviderOptions({}))


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        ("raise ImportError('libgomp.so.1: cannot open shared object file')", "install libgomp1"),
        ("import os; os.kill(os.getpid(), 9)", "memory"),
    ],
)
async def test_a_library_that_cannot_run_stops_the_scan(code, remedy, open_with_library):
    with pytest.raises(ProviderError, match=remedy) as caught:
        await open_with_library(code)
    assert caught.value.fault is Fault.FATAL


async def test_loading_can_be_cancelled(open_with_library, tmp_path):
    code = f"import os, time\nprint(os.getpid(), file=open('{tmp_path}/pid', 'w'))\ntime.sleep(600)"
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(open_with_library, code)
        [pid] = await written_pids(tmp_path / "pid")
        tasks.cancel_scope.cancel()
    assert has_ended(pid)


@pytest.mark.usefixtures("open_with_library")
@pytest.mark.parametrize("model", ["models/missing.gguf", "qwen", "/no/such/file"])
def test_a_missing_file_is_not_looked_up_on_the_hub(model):
    with pytest.raises(BruntError, match="no model file"):
        LocalProvider(ProviderOptions({}, model))


@pytest.mark.usefixtures("open_with_library")
def test_a_checkout_cannot_stand_in_for_a_hub_model(tmp_path, monkeypatch):
    (tmp_path / "owner").mkdir()
    (tmp_path / "owner" / "model").touch()
    monkeypatch.chdir(tmp_path)
    assert LocalProvider(ProviderOptions({}, "owner/model")).model == "owner/model"


@pytest.mark.parametrize(
    ("quant", "files"),
    [
        ("q4_k_m", ["m-Q4_K_M.gguf"]),
        ("UD-Q4_K_M", ["m-UD-Q4_K_M.gguf"]),
        ("Q8_0", ["Q8_0/m-Q8_0-00001-of-00002.gguf", "Q8_0/m-Q8_0-00002-of-00002.gguf"]),
        ("F16", []),
        ("Q4_K", []),
    ],
)
def test_a_quantization_picks_its_own_files(quant, files):
    names = [
        *("README.md", "m-BF16.gguf", "m-UD-Q4_K_M.gguf", "m-Q4_K_M.gguf", "mmproj-F16.gguf"),
        *("Q8_0/m-Q8_0-00002-of-00002.gguf", "Q8_0/m-Q8_0-00001-of-00002.gguf"),
    ]
    assert pick_files(names, quant) == files


def test_bounds_reach_every_list_and_free_string():
    choice = {"type": "string", "enum": ["a"]}
    item = {"properties": {"type": choice, "title": {"anyOf": [{"type": "string"}]}}}
    schema = bounded({"type": "array", "items": {"$ref": "#/$defs/I"}, "$defs": {"I": item}}, 3)
    assert schema["maxItems"] == 3
    assert schema["$defs"]["I"]["properties"] == {
        "type": choice,
        "title": {"anyOf": [{"type": "string", "maxLength": MOST_CHARACTERS}]},
    }


@pytest.mark.parametrize(("different", "full"), [(16, True), (15, False), (1, False)])
def test_a_list_that_reaches_its_bound_counts_as_cut_off(different, full):
    findings = [{"quote": f"line {n % different}"} for n in range(16)]
    assert fills_its_list(json.dumps({"findings": findings}), 16) == full


def test_code_is_never_cut_short():
    schema = {"type": "object", "properties": {"code": {"type": "string"}}}
    assert bounded(schema, 3) == schema


def test_a_replacement_that_reaches_its_bound_is_dropped():
    findings = [{"replacement": "x" * size} for size in (1, MOST_CHARACTERS)]
    answer = json.loads(without_cut_replacements(json.dumps({"findings": findings})))
    assert [each["replacement"] for each in answer["findings"]] == ["x", ""]
