"""Finds secrets that have a fixed shape: vendors' tokens and private keys.

A span holds only the characters of a token, so no call or statement can hide in one.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import re2


class SecretHit(NamedTuple):
    spans: tuple[tuple[int, int], ...]  # in order, each within a line; only a key has several
    name: str
    certain: bool
    reported: bool = True  # false for a value that is masked only to be safe
    spreads: bool = True  # false for a guess, whose value is then not masked elsewhere


# Kingfisher passes over a lone AWS key id and a token whose length or checksum is off, and a
# mistyped token is still nearly all of a secret. Each pattern opens with a literal, for speed.
_SHAPES = [
    ("AWS access key", "A[KS]IA", r"[A-Z0-9]{16}\b"),
    ("GitHub token", "gh[pousr]_", r"[A-Za-z0-9]{30,}"),
    ("GitHub token", "github_pat_", r"\w{40,}"),
    ("GitLab token", "glpat-", r"[\w-]{20,}"),
    ("Slack token", "xox[abeprs]-", r"\d[A-Za-z0-9-]{18,}"),
    ("Stripe key", "sk_(?:live|test)_", r"[A-Za-z0-9]{16,}"),
    ("Stripe key", "rk_(?:live|test)_", r"[A-Za-z0-9]{16,}"),
    ("Google API key", "AIza", r"[\w-]{30,}"),
    ("Anthropic API key", "sk-ant-", r"[\w-]{20,}"),
    ("OpenAI API key", "sk-", r"(?:(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    ("SendGrid API key", r"SG\.", r"[\w-]{22}\.[\w-]{43}"),
    ("npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    ("JSON web token", "eyJ", r"(?<!-eyJ)(?<!_eyJ)[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]{16,}"),
]
_TOKENS = [
    (name, re.compile(rf"{prefix}(?:(?<![^\W_]{prefix})|(?<=\\[nrt]{prefix})){rest}", re.ASCII))
    for name, prefix, rest in _SHAPES
]
_PREFIX = re2.compile(rf"(?:{'|'.join(shape[1] for shape in _SHAPES)})[\w-]{{8}}[^\n]*".encode())
SAMPLE = re.compile(r"example|placeholder|redacted|your[_-]|(.)\1{7}", re.IGNORECASE)
_TOKEN_TEXT = re.compile(r"[\w+/.:~@%=-]{12,}", re.ASCII)
_WORD_OR_LINK = re.compile(
    r"https?://(?![^\s:]{0,60}hook)[\w.-]++/[^\s?:\"']*|(?<![\w+/-])([\w+/-]{20,})", re.ASCII
)
_HASH_OR_UUID = re.compile(r"[0-9a-f_-]+")
_PREFIX_OR_BODY = re.compile(r"^[A-Za-z][a-z0-9]{1,9}[_-]|^(?=.*\d).*[A-Za-z0-9]{16}")
_CAPITALISED_WORD = re.compile(r"[A-Z][a-z]{4,}")
# Sequences of characters that are common in random text and rare in names.
_ODD_JOINT = re.compile(r"\d(?=[A-Za-z])|[a-z](?=[A-Z]{2})|[A-Z](?=[a-z][A-Z])")
_ODD_WORD = re2.compile(rb"(?:(?:\d[A-Za-z]|[a-z][A-Z]{2}|[A-Z][a-z][A-Z])[\w+/-]*){2}[^\n]*")

# Keys that their vendors mean to be shipped to every browser or phone.
_PUBLISHABLE = re.compile(
    r"pk_(?:live|test)_|pk\.eyJ|phc_|sb_publishable_|pub[0-9a-f]{32}$|MII.{3}ANBgkqhkiG9w0BAQEFAAO"
)
_GOOGLE_CLIENT = re.compile(
    r"current_key|mobilesdk_app_id|GOOGLE_APP_ID|GCM_SENDER_ID|firebase|auth_?domain"
    r"|messaging_?sender_?id|android\.(?:geo|maps)|maps/api/js|google_(?:api|maps)_key\">",
    re.IGNORECASE,
)

_PEM_MARKER = re.compile(r"-----(BEGIN|END) ([A-Z0-9 ]{3,40})-----")
_PEM_PIECE = re.compile(r"\\[nrt]|((?:[A-Za-z0-9+/]|\\/)++=*)")
_PEM_GAP = r"""(?:[\s"'`,;#*.)]|\\+[nr]?|\+\s|//\s){1,80}+"""
_PEM_LAST_LINE = re.compile(
    rf"{_PEM_GAP}((?![a-z/]+\b(?!=))[A-Za-z0-9+/]+=*)(?={_PEM_GAP}(?:-----END|[\w+/]{{40}}))"
)
_LONGEST_KEY = 32_000


def looks_random(word: str) -> bool:
    return (
        len(word) >= 16
        and len(_ODD_JOINT.findall(word)) >= 2 + len(word) // 40
        and len("".join(_CAPITALISED_WORD.findall(word))) < len(word) / 2
    )


def one_byte_each(text: str) -> bytes:
    """So that offsets in the bytes are offsets in the text."""
    return text.encode("ascii", "replace")


def lines_with(pattern: Any, text: str) -> Iterator[tuple[int, int]]:
    """The matches of an RE2 pattern, each from the start of its line. RE2 is faster than re."""
    done = 0
    for match in pattern.finditer(one_byte_each(text)):
        start = max(done, text.rfind("\n", done, match.start()) + 1)
        done = match.end()
        yield start, done


def find_tokens(text: str) -> Iterator[SecretHit]:
    for line, (name, pattern) in product(lines_with(_PREFIX, text), _TOKENS):
        for match in pattern.finditer(text, *line):
            token = match[0]
            if not re.fullmatch(r"[a-z]+(?:[_-][a-z]{1,15}){3,}", token):  # a CSS class, say
                # Tests are full of web tokens, and most expire within the hour.
                certain = not (SAMPLE.search(token) or token.startswith("eyJ"))
                yield SecretHit((match.span(),), name, certain)


def is_public(text: str, start: int, end: int) -> bool:
    """A Google key has one shape for servers and for apps, so the text around it decides."""
    if text.startswith("AIza", start):
        return _GOOGLE_CLIENT.search(text, max(0, start - 300), end + 300) is not None
    return _PUBLISHABLE.match(text, start, end) is not None


def find_private_keys(text: str) -> Iterator[SecretHit]:
    """Only the base64 between the markers: whatever else stands there stays to be reviewed."""
    for opening, closing in pairwise([None, *_PEM_MARKER.finditer(text), None]):
        opens, closes = _marks_key(opening, "BEGIN"), _marks_key(closing, "END")
        if not (opens or closes):
            continue
        start, end = opening.end() if opening else 0, closing.start() if closing else len(text)
        # A patch or a snippet can show just one end of a key.
        if not closes:
            end = min(end, start + _LONGEST_KEY)
        if not opens:
            start = max(start, end - _LONGEST_KEY)
        if spans := _key_lines(text, start, end):
            whole = opens and closes and sum(last - first for first, last in spans) >= 40
            yield SecretHit(spans, "private key", certain=whole)


def _marks_key(marker: re.Match[str] | None, side: str) -> bool:
    return marker is not None and marker[1] == side and "PRIVATE KEY" in marker[2]


def _key_lines(text: str, start: int, end: int) -> tuple[tuple[int, int], ...]:
    spans = set()
    for piece in _PEM_PIECE.finditer(text, start, end):
        line = piece[1] or ""
        if looks_random(line) or (len(line) >= 20 and "AAAA" in line):
            spans.add(piece.span())
            if last := _PEM_LAST_LINE.match(text, piece.end()):
                spans.add(last.span(1))
    return tuple(sorted(spans))


def find_vendor_tokens(text: str, known: Sequence[SecretHit]) -> Iterator[SecretHit]:
    """Kingfisher runs only on a text with a random-looking word that is not yet `known`."""
    if not _may_hold_another_token(text, known):
        return
    from brunt.repo.secrets.kingfisher import scan

    # Keys are found above, and many markers without an end make Kingfisher's rule very slow.
    data = one_byte_each(text).replace(b"-----BEGIN", b"          ")
    for finding in scan(data):
        place = finding.location
        start, end = place["start_offset"], place["end_offset"]
        if not finding.is_base64_encoded and (at := text.find(finding.secret, start, end)) >= 0:
            start, end = at, at + len(finding.secret)
        if finding.visible and _TOKEN_TEXT.fullmatch(text, start, end):
            name = re.sub(r"^\w+\.(secrets/)?|\.\d+$", "", finding.rule_id).replace("-", " ")
            certain = finding.confidence == "high" and not SAMPLE.search(text, start, end)
            yield SecretHit(((start, end),), name, certain and "jwt" not in name)


def _may_hold_another_token(text: str, known: Sequence[SecretHit]) -> bool:
    explained = {at for hit in known for start, end in hit.spans for at in range(start, end)}
    return any(
        looks_random(word)
        and _PREFIX_OR_BODY.match(word)
        and not _HASH_OR_UUID.fullmatch(word)
        and match.end() - 1 not in explained
        for line in lines_with(_ODD_WORD, text)
        for match in _WORD_OR_LINK.finditer(text, *line)
        if (word := match[1])
    )
