"""Runs Kingfisher's rules for vendors' tokens, and compiles only those that a text can match.

Compiling all of them takes about 3 s in an empty home folder, which is what every CI run has.
Kingfisher's API cannot list or select rules before it has compiled them, so they are read from
the archive in its native library. If a release stores them in another way, all are compiled.
"""

import mmap
import re
import struct
import zlib
from binascii import a2b_base64
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import re2
import yaml
from kingfisher_sdk import Finding, Rules, Scanner, _native

from brunt.data import YAML_LOADER

_GZIP_START, _ARCHIVE_START = b"\x1f\x8b\x08", b"KFRULES\x01"
_GZIP = 16 + zlib.MAX_WBITS
_FIELD = re.compile(r"\n  (?:id|pattern|visible|path):.*(?:\n+   .*)*")
# RE2 knows no verbose flag and no count above 1000. A pattern without them matches no less.
_NOT_FOR_RE2 = re.compile(r"^\(\?x\)(?=[^\s#]*\Z)|(?<=,)\d{4,}(?=\})")
_BASE64 = re.compile(rb"[\w+/-]{20,}")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_MOST_SCANNERS = 20  # after this many selections, one scanner with all rules is cheaper


class _VendorRule(NamedTuple):
    source: str  # its YAML
    pattern: str
    reports: bool  # false if it only helps other rules, or needs a path, which brunt does not give


def scan(data: bytes) -> list[Finding]:
    """Without a policy, a scanner obeys no comment in the text. It never goes online."""
    if _rules() and _scanner.cache_info().currsize < _MOST_SCANNERS:
        selected = _rules_that_may_match(data)
        if not selected:
            return []
        with suppress(OSError, ValueError, RuntimeError):
            return _scanner(selected).scan(data)
    return _scanner(None).scan(data)


@cache
def _scanner(selected: frozenset[str] | None) -> Scanner:
    if selected is None:
        return Scanner()
    sources = [rule.source for name, rule in _rules().items() if name in selected]
    with TemporaryDirectory(prefix="brunt-rules-") as folder:
        path = Path(folder, "rules.yml")
        path.write_text("\n- ".join(["rules:", *sources]) + "\n", "utf-8")
        return Scanner(Rules([path], builtins=False, cache=False))


def _rules_that_may_match(data: bytes) -> frozenset[str]:
    names, patterns = _patterns()
    # Kingfisher searches base64 as well. Its \s also matches a vertical tab.
    runs = (run.translate(_URL_SAFE) for run in _BASE64.findall(data))
    decoded = (a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in runs)
    text = b"\n".join([data, *filter(bytes.isascii, decoded)]).replace(b"\v", b" ")
    selected = [names[index] for index in patterns.Match(text) or ()]
    for name in selected:  # the list grows by the rules that each one depends on
        selected += set(re.findall(r"rule_id: (\S+)", _rules()[name].source)).difference(selected)
    return frozenset(selected)


@cache
def _patterns() -> tuple[list[str], Any]:
    """The rules that report, and their patterns. RE2 tries only those whose literal parts occur."""
    names = [name for name, rule in _rules().items() if rule.reports]
    patterns, options = re2.Filter(), re2.Options()
    options.log_errors = False
    for name in names:
        try:
            patterns.Add("(?m)" + _NOT_FOR_RE2.sub("", _rules()[name].pattern), options)
        except re2.error:
            patterns.Add("", options)  # matches every text
    patterns.Compile()
    return names, patterns


@cache
def _rules() -> dict[str, _VendorRule]:
    """By id. Empty if they cannot be read."""
    with suppress(OSError, ValueError, LookupError, TypeError, struct.error, yaml.YAMLError):
        rules = {}
        for file in _archived_files():
            _, *sources = file.split("\nrules:", 1)[1].split("\n- ")
            if not sources:
                return {}
            for source in sources:
                # Parsing all 3 MB of YAML would take a second.
                fields = yaml.load("".join(_FIELD.findall(source)), YAML_LOADER)
                reports = fields.get("visible", True) and not fields.get("path")
                rules[fields["id"]] = _VendorRule(source, fields["pattern"], reports)
        return rules
    return {}


def _archived_files() -> Iterator[str]:
    """Each entry has the sizes of its name and its content, then both. A size of 0 ends them."""
    archive, at = _archive(), len(_ARCHIVE_START)
    while struct.unpack_from("<I", archive, at) != (0,):
        name_size, size = struct.unpack_from("<IQ", archive, at)
        at += 12 + name_size + size
        yield archive[at - size : at].decode()


def _archive() -> bytes:
    with Path(_native.__file__).open("rb") as file:
        library = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    for found in re.finditer(_GZIP_START, library):
        data = memoryview(library)[found.start() :]
        with suppress(zlib.error):
            if zlib.decompressobj(_GZIP).decompress(data[:4096]).startswith(_ARCHIVE_START):
                return zlib.decompress(data, _GZIP)
    return b""
