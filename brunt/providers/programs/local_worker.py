"""The process that holds a local model: local_worker.py MODEL

It prints one JSON line, {"url", "key"} or {"error"}, and serves until its stdin closes. Loading a
model holds the GIL and a download cannot be cancelled, so inside brunt's own process neither
would yield to Ctrl-C; and running out of memory here leaves brunt alive to report it.
"""

import json
import re
import secrets
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

DEFAULT_QUANT = "Q4_K_M"
CONTEXT_TOKENS = 32_768  # llama.cpp lowers this to what the model was trained on
_PART = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf$)")


class Unusable(Exception):
    """The message names the cause and the remedy."""


def pick_files(names: Iterable[str], quant: str) -> list[str]:
    """The GGUF file of this quantization, or all its parts in order. Empty if there is none."""
    ending = re.compile(rf"(^|[-._/]){re.escape(quant)}\.gguf$", re.IGNORECASE)
    matches = [name for name in names if ending.search(_PART.sub("", name))]
    models = [name for name in matches if "mmproj" not in name]  # that is a vision add-on
    if not models:
        return []
    chosen = min(models, key=lambda name: (len(name), name))  # Q4_K_M rather than UD-Q4_K_M
    part = _PART.search(chosen)
    if not part:
        return [chosen]
    return [_PART.sub(f"-{n:05}-of-{part[1]}", chosen) for n in range(1, int(part[1]) + 1)]


def fetch(name: str) -> Path:
    """The model's file in the Hugging Face cache. Once it is there, nothing is contacted."""
    import huggingface_hub as hub

    repo, _, quant = name.partition(":")
    quant = quant or DEFAULT_QUANT
    if cached := _cached(repo, quant):
        return cached
    # The hub's client adds a progress bar on a terminal.
    sys.stderr.write(f"Downloading {repo}:{quant} to {hub.constants.HF_HUB_CACHE}\n")
    try:
        names = hub.list_repo_files(repo)
        paths = [hub.hf_hub_download(repo, file) for file in pick_files(names, quant)]
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise Unusable(
            f"could not download {repo} from Hugging Face; check the name and the network, set "
            f"HF_TOKEN for a gated model, or give --model the path of a GGUF file ({error})"
        ) from error
    if not paths:
        offered = ", ".join(name for name in names if name.endswith(".gguf")) or "no GGUF file"
        raise Unusable(f"{repo} has no {quant} GGUF file; use --model REPO:QUANT. It has {offered}")
    return Path(paths[0])


def _cached(repo: str, quant: str) -> Path | None:
    from huggingface_hub import constants

    snapshots = Path(constants.HF_HUB_CACHE, f"models--{repo.replace('/', '--')}", "snapshots")
    for snapshot in sorted(snapshots.glob("*")):
        names = (path.relative_to(snapshot).as_posix() for path in snapshot.rglob("*.gguf"))
        paths = [snapshot / name for name in pick_files(names, quant)]
        if paths and all(path.exists() for path in paths):
            return paths[0]
    return None


def _import_llama() -> ModuleType:
    try:
        import xllamacpp
    except ImportError as error:
        fix = "pip install --force-reinstall xllamacpp"
        if "libgomp" in str(error):
            fix = "apt-get install libgomp1 (on Fedora: dnf install libgomp)"
        raise Unusable(f"llama.cpp does not load ({error}); run: {fix}") from error
    module: ModuleType = xllamacpp
    return module


def start_server(model: str, key: str) -> Any:
    llama = _import_llama()  # before a download that would be in vain
    params = llama.CommonParams()
    params.model.path = model if Path(model).is_absolute() else str(fetch(model))
    params.n_ctx = CONTEXT_TOKENS
    params.ctx_shift = False  # a full context must end the answer, not drop the instructions
    params.n_parallel = 1
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key]
    params.ui = False
    params.verbosity = 0
    params.cache_ram_mib = 0
    try:
        return llama.Server(params)
    except RuntimeError as error:
        raise Unusable(
            f"llama.cpp could not load {params.model.path}; check that it is a whole GGUF file "
            "that fits in memory (a new kind of model may need: pip install -U xllamacpp)"
        ) from error


def main() -> None:
    key = secrets.token_hex(16)
    try:
        server = start_server(sys.argv[1], key)
        greeting = {"url": server.listening_address, "key": key}
    except Unusable as error:
        greeting = {"error": str(error)}
    sys.stdout.write(json.dumps(greeting) + "\n")
    sys.stdout.flush()
    sys.stdin.read()


if __name__ == "__main__":
    main()
