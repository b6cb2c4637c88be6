"""What a path alone says about a file."""

import re
from posixpath import basename

from brunt.repo.languages import extension, language_of

WITHHELD = "credential file, withheld"
DATA = "data file"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SKIPPED_EXTENSIONS = {
    "image or media file": _words(
        "png jpg jpeg gif webp avif ico icns bmp tif tiff psd svg mp3 mp4 wav ogg flac mov webm "
        "avi ttf otf woff woff2 eot"
    ),
    "binary file": _words(
        "pdf doc docx xls xlsx ppt pptx zip gz tgz bz2 xz zst 7z tar jar war whl exe dll so dylib "
        "o class pyc wasm mo sqlite parquet npy npz pkl pt onnx gguf safetensors"
    ),
    DATA: _words("csv tsv jsonl ndjson geojson"),
    "translation catalogue": _words("po pot"),
    "lock file": _words("lock lockb lockfile"),
}
_LOCK_FILES = _words(
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum packages.lock.json "
    "package.resolved pylock.toml .terraform.lock.hcl"
)
_MINIFIED = re.compile(r"[.-]min\.(js|mjs|css)$|\.(js|mjs|cjs|css|ts)\.map$")
_GENERATED = re.compile(r"_pb2(_grpc)?\.pyi?$|\.pb(\.gw)?\.(go|cc|h)$|\.snap$|(^|/)node_modules/")
_CREDENTIALS = re.compile(
    r"\.env(\..*)?|.*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup)"
    r"|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials)"
    r"|\.dockercfg|kubeconfig|\.?(credentials|secrets?)(\.(json|ya?ml|toml|ini|txt|properties))?"
    r"|(client_secret|service[-_]?account).*\.json"
)
_SAMPLES = _words("example sample template dist")
_OTHER_SOURCE = _words(
    "sql yaml yml toml tf hcl vue svelte html htm css scss ps1 psm1 bat cmd zsh fish pl pm r dart "
    "ex exs erl hs ml clj groovy gradle m mm fs vb sol zig nix proto graphql erb jinja j2 cmake mk "
    "dockerfile pyx cu asm s jsp jspx asp aspx ascx ashx cshtml vbhtml razor phtml cfm cgi vbs wsf "
    "hta psd1 ksh csh awk tcl ejs hbs twig astro coffee jl nim elm cljs lisp el pas f90 bzl star"
)
_SOURCE_NAMES = _words("dockerfile containerfile makefile jenkinsfile gemfile rakefile justfile")
_TEST_FILE = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|specs?|e2e|testdata|benches)/"
    r"|(^|/)(test[-_][^/]*|[^/]*[-_.](test|spec)|tests?|conftest)\.\w+$"
    r"|(^|/)(jest|vitest)\.[^/]*$|[a-z]Tests?\.\w+$"
)
_OTHER_TEXT = _words("json xml ini cfg conf md rst txt")


def is_credential_file(path: str) -> bool:
    matched = _CREDENTIALS.fullmatch(basename(path).lower())
    return bool(matched) and not language_of(path) and extension(path) not in _SAMPLES


def skip_reason(path: str) -> str | None:
    """Why a file of this name is never reviewed, if it is not."""
    if is_credential_file(path):
        return WITHHELD
    if basename(path).lower() in _LOCK_FILES:
        return "lock file"
    if _MINIFIED.search(path):
        return "minified file"
    if _GENERATED.search(path):
        return "generated file"
    suffix = extension(path)
    return next((why for why, known in _SKIPPED_EXTENSIONS.items() if suffix in known), None)


def is_source(path: str) -> bool:
    return bool(
        language_of(path)
        or extension(path) in _OTHER_SOURCE
        or basename(path).lower() in _SOURCE_NAMES
    )


def is_text(path: str) -> bool:
    return is_source(path) or extension(path) in _OTHER_TEXT


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))
