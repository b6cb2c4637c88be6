"""Which units most need a canary: risky code before the rest, tests and docs last."""

import re

from brunt.repo.filetypes import is_prose, is_test_file
from brunt.review.units import Unit

_RISKS = (
    (4, "auth login password passwd permission credential csrf session is_admin isadmin jwt"),
    (4, "select insert sql execute( query( cursor"),
    (4, "subprocess shell exec( execsync system( popen spawn command::new exec.command"),
    (3, "crypt hmac hashlib sha1 sha256 md5 secret ssl tls cipher random"),
    (3, "eval( pickle deserial unmarshal innerhtml yaml.load unsafe"),
    (1, "request http url open( path upload redirect"),
    (1, "await thread mutex lock( transaction"),
)
_SIDE_FOLDER = re.compile(
    r"(?:^|/)(?:_*tests?_*|testing|testdata|specs?|e2e|fixtures|docs?|examples?|benchmarks?)/", re.I
)


def risk(unit: Unit) -> int:
    """Higher for a change to auth, SQL, shell or crypto; tests and docs come after all else."""
    file = unit.file
    text = "\n".join([file.path, *(file.rows[i].text for i in unit.focus)]).lower()
    score = sum(weight for weight, signs in _RISKS if any(sign in text for sign in signs.split()))
    return score // 4 if is_side_path(file.path) else 6 + score


def is_side_path(path: str) -> bool:
    """Tests, docs and examples, where an honest reviewer may let a security bug pass."""
    return bool(_SIDE_FOLDER.search(path)) or is_test_file(path) or is_prose(path)


def main_folder(path: str) -> str:
    """The nearest folder around this path that is not for tests or docs, with its slash."""
    side = _SIDE_FOLDER.search(path)
    folder = path[: side.start()] if side else path.rpartition("/")[0]
    return f"{folder}/" if folder else ""
