"""What a path alone says about a file."""

import re
from posixpath import basename

from brunt.repo.languages import extension, family, language_of

WITHHELD = "credential file, withheld"
DATA = "data file"
MEDIA = "image or media file"
BINARY = "binary file"
LOCK = "lock file"
MINIFIED = "minified file"
GENERATED = "generated file"
TRANSLATIONS = "translation catalogue"


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SKIPPED_EXTENSIONS = {
    MEDIA: _words(
        "png jpg jpeg gif webp avif ico icns bmp tif tiff psd svg mp3 mp4 wav ogg flac mov webm "
        "avi ttf otf woff woff2 eot"
    ),
    BINARY: _words(
        "pdf doc docx xls xlsx ppt pptx zip gz tgz bz2 xz zst 7z tar jar war whl exe dll so dylib "
        "o class pyc wasm mo sqlite parquet npy npz pkl pt onnx gguf safetensors"
    ),
    DATA: _words("csv tsv jsonl ndjson geojson"),
    TRANSLATIONS: _words("po pot"),
    LOCK: _words("lock lockb lockfile"),
}
_LOCK_FILES = _words(
    "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum packages.lock.json "
    "package.resolved pylock.toml .terraform.lock.hcl"
)
_KINDS_BY_EXTENSION = {
    suffix: kind for kind, suffixes in _SKIPPED_EXTENSIONS.items() for suffix in suffixes
}
_MINIFIED = (
    *(".min.js", ".min.mjs", ".min.css", "-min.js", "-min.mjs", "-min.css"),
    *(".js.map", ".mjs.map", ".cjs.map", ".css.map", ".ts.map"),
)
_GENERATED = (
    *("_pb2.py", "_pb2.pyi", "_pb2_grpc.py", "_pb2_grpc.pyi", ".snap"),
    *(".pb.go", ".pb.cc", ".pb.h", ".pb.gw.go", ".pb.gw.cc", ".pb.gw.h"),
)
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
_MAY_BE_TEST = re.compile("est|spec|__mocks__|e2e|benches")  # ten times faster
_OTHER_TEXT = _words("json xml ini cfg conf md rst txt")
_PROSE = _words("md markdown rst txt adoc")
_PROSE_NAMES = _words("readme license licence copying notice authors changelog changes")
# Files that builds, package managers and servers find by name.
_PROJECT_FILE = re.compile(
    r"(docker|container|make|jenkins|proc|vagrant|caddy|pip|pod|brew|tilt|earth)file(\..*)?"
    r"|(package|composer|deno|bower|manifest|angular|nx|turbo|vercel|firebase|renovate|biome|lerna"
    r"|devcontainer|global|vcpkg|[tj]sconfig.*|.*\.(config|schema))\.jsonc?|go\.(mod|work)"
    r"|(.*[-_.])?(requirements|constraints).*\.(txt|in)|cmakelists\.txt|manifest\.in|setup\.cfg"
    r"|(tox|pytest|mypy|alembic|php|uwsgi)\.ini|(pom|build|web|androidmanifest)\.xml|nginx\.conf"
    r"|(web|app|packages)\.config|gradle\.properties|(build|workspace)(\.bazel)?|meson\.build"
    r"|.*\.(\w\wproj|vcxproj|sln|props|targets|gemspec|podspec|cabal|sbt|prisma|bicep|service|mdx)"
    r"|codeowners|\.(git(ignore|attributes|modules)|dockerignore|htaccess|editorconfig|nvmrc)"
    r"|\.(eslint|babel|prettier|swc|stylelint|mocha)rc(\.json)?|\.(python|node|ruby)-version"
)


def is_credential_file(path: str) -> bool:
    if language_of(path) or extension(path) in _SAMPLES:
        return False
    return bool(_CREDENTIALS.fullmatch(basename(path).lower()))


def skip_reason(path: str) -> str | None:
    """What the name says that the file is, if such files are not reviewed."""
    if path.endswith(_MINIFIED) and not is_credential_file(path):
        return MINIFIED
    is_generated = path.endswith(_GENERATED) or is_installed(path)
    if language_of(path):  # most files, and this runs for every file of the repository
        return GENERATED if is_generated else None
    if is_credential_file(path):
        return WITHHELD
    if basename(path).lower() in _LOCK_FILES:
        return LOCK
    return GENERATED if is_generated else _KINDS_BY_EXTENSION.get(extension(path))


def is_source(path: str) -> bool:
    return bool(
        language_of(path)
        or extension(path) in _OTHER_SOURCE
        or basename(path).lower() in _SOURCE_NAMES
    )


def is_project_file(path: str) -> bool:
    """Source, or a file that tools read. Notes, logs and dumps are neither."""
    name = basename(path).lower()
    if re.search(r"(dump|backup|export).*\.sql$", name):
        return "migrat" in path.lower()
    in_list = bool(re.search(r"(^|/)requirements/[^/]*\.(txt|in)$", path))
    is_lock = name in _LOCK_FILES or extension(path) == "lock"
    return is_source(path) or in_list or is_lock or bool(_PROJECT_FILE.fullmatch(name))


def is_installed(path: str) -> bool:
    return "/node_modules/" in f"/{path}"


def is_workflow(path: str) -> bool:
    return bool(re.fullmatch(r"\.(github|gitea|forgejo)/workflows/[^/]*\.ya?ml", path))


def is_prose(path: str) -> bool:
    is_named_so = extension(path) in _PROSE or basename(path).lower() in _PROSE_NAMES
    return is_named_so and not is_project_file(path)


def starts_to_run(old_path: str, path: str) -> bool:
    """Whether the new name makes the file a different kind of code, such as .md to .py."""
    return not is_prose(path) and _read_as(old_path) != _read_as(path)


def _read_as(path: str) -> tuple[str, bool]:
    kind = "prose" if is_prose(path) else family(path) or extension(path).replace("yaml", "yml")
    return kind, is_workflow(path)


def is_text(path: str) -> bool:
    return is_source(path) or extension(path) in _OTHER_TEXT


def is_test_file(path: str) -> bool:
    return bool(_MAY_BE_TEST.search(path) and _TEST_FILE.search(path))
