"""A host is a changed file that takes a canary. This ranks hosts, and takes names from them."""

import re
from posixpath import basename

from brunt.repo.filetypes import is_prose, is_test_file
from brunt.repo.rows import ChangedFile
from brunt.review.units import Unit

# A weight, and the signs that earn it.
_RISKS = (
    (4, "auth login password passwd permission credential csrf session is_admin isadmin jwt"),
    (4, "select insert sql execute( query( cursor"),
    (4, "subprocess shell exec( execsync system( popen spawn command::new exec.command"),
    (3, "crypt hmac hashlib sha1 sha256 md5 secret ssl tls cipher random"),
    (3, "eval( pickle deserial unmarshal innerhtml yaml.load unsafe"),
    (1, "request http url open( path upload redirect"),
    (1, "await thread mutex lock( transaction"),
)
_TEST_OR_DOCS_FOLDER = re.compile(
    r"(?:^|/)(?:_*tests?_*|testing|testdata|specs?|e2e|fixtures|docs?|examples?|benchmarks?)/", re.I
)

COMMON_NOUNS = ("order", "invoice", "ticket", "report", "project", "product", "shipment", "booking")
_PARTS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_VERBS = frozenset(
    re.findall(
        r"\w+",
        "add build create delete fetch find format get list load make new parse read remove "
        "render resolve save send set update validate write",
    )
)
_NO_NOUN = re.compile(r"(ed|ing|ly|[ai]ble|ous|ive|ful|less|al|ic|[iu]s|ias)$")
_RESERVED = """
    abstract argument assert async await become boolean break byte case catch chan char class const
    continue crate debugger default defer double elif else enum eval except export extend extern
    fallthrough false final float from func function global goto impl implement import instanceof
    interface lambda local long loop macro match move native none nonlocal null override package
    pass priv private raise range require return select self short static strictfp struct super
    switch this throw trait transient true type typeof undefined unsafe unsized void volatile where
    while with yield value group window table column index"""
_VAGUE = """
    base core data dict error exception file info init input invalid kwarg main meta mixin name
    object path string sync test that tuple util"""
# A reviewer may find fault with any function that handles these, or guess that it is a test.
_SENSITIVE = """
    admin auth authenticate canary cookie credential decoy dummy fake hash mock nonce passwd
    password permission role salt secret security session stub token twin"""
_UNFIT = frozenset((_RESERVED + _VAGUE + _SENSITIVE).split())


def risk(unit: Unit) -> int:
    """Higher for a change to auth, SQL, shell or crypto; tests and docs come after all else."""
    file = unit.file
    text = "\n".join([file.path, *(file.rows[i].text for i in unit.focus)]).lower()
    score = sum(weight for weight, signs in _RISKS if any(sign in text for sign in signs.split()))
    return score // 4 if is_test_or_docs(file.path) else 6 + score


def is_test_or_docs(path: str) -> bool:
    """Tests, docs and examples, where an honest reviewer may let a security bug pass."""
    return bool(_TEST_OR_DOCS_FOLDER.search(path)) or is_test_file(path) or is_prose(path)


def main_folder(path: str) -> str:
    """The nearest folder around this path that is not for tests or docs, with its slash."""
    side = _TEST_OR_DOCS_FOLDER.search(path)
    folder = path[: side.start()] if side else path.rpartition("/")[0]
    return f"{folder}/" if folder else ""


def nouns_of(file: ChangedFile) -> list[str]:
    """The last words of type names, of names like `load_order`, and of the file's name."""
    words = _PARTS.findall(basename(file.path).partition(".")[0])[-1:]
    for definition in file.definitions:
        parts = _PARTS.findall(definition.name)
        if not definition.is_function or (len(parts) > 1 and parts[0].lower() in _VERBS):
            words += parts[-1:]
    nouns = {_singular(word.lower()) for word in words if not _NO_NOUN.search(word)}
    return sorted(noun for noun in nouns - _UNFIT - _VERBS if 4 <= len(noun) <= 12)


def _singular(word: str) -> str:
    if word.endswith("ies") and word != "cookies":
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "shes", "tches")):
        return word[:-2]
    return word if word.endswith("ss") else word.removesuffix("s")
