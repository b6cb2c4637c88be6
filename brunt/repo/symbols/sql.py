"""Tables and columns, in SQL files and in the strings of other code. There is no SQL grammar."""

import re
from collections.abc import Callable, Iterator

import re2

from brunt.repo.symbols.declarations import Declaration

_NAME = r"""(?:if\s+(?:not\s+)?exists\s+)?(?:["`\[]?\w+["`\]]?\.)?["`\[]?(\w+)["`\]]?"""
_CREATE = re.compile(rf"\bcreate\s+(?:\w+\s+)?table\s+{_NAME}\s*\(", re.I)
# A table's name follows: in SQL, or as an ORM gives it.
TABLE_LEAD = (
    r"""(?:create\s+(?:\w+\s+)?table\s|(?:__tablename__|db_table|table_?name)\s*=\s*["']"""
    r"""|(?:pg|sqlite|mysql|@)table\(\s*(?:name\s*=\s*)?["'])"""
)
_LEAD = re2.compile(f"(?i){TABLE_LEAD}")  # many times faster than `re` on long texts
_TOKEN = re.compile(r"--.*|'[^'\n]*'|\w+|[(),;]")
_WORD = re.compile(r"\w+")
_NOT_COLUMNS = ("constraint", "primary", "foreign", "unique", "check", "index", "default", "not")
_ALTER = re.compile(
    rf"\b(alter|drop)\s+table\s+(?:only\s+)?{_NAME}"
    rf"|\b(add|drop|rename)\s+(?:column\s+)?(?!to\b){_NAME}|\brename\s+to\s+{_NAME}|;",
    re.I,
)
# As the migrations of Alembic, Rails and Sequelize write it.
_CALL = re.compile(
    r"""\b(add|create|drop|remove|rename)_?(?:table|(column))[ (]\s*["':](\w+)"""
    r"""(?(2)["']?,\s*["':](\w+))""",
    re.I,
)


def find_tables(code: str, row_at: Callable[[int], int]) -> Iterator[Declaration]:
    leads = list(_LEAD.finditer(code.encode(errors="replace").decode()))
    tables = [table for lead in leads if (table := _CREATE.match(code, lead.start()))]
    for table, following in zip(tables, [*tables[1:], None], strict=False):
        depth, previous, end = 1, ",", table.end()
        for token in _TOKEN.finditer(code, end, following.start() if following else len(code)):
            if (text := token[0]).startswith("--"):
                continue
            depth += (text == "(") - (text == ")")
            end = token.start()
            if depth == 0 or text == ";":
                break
            if depth == 1 and previous == "," and text.lower() not in _NOT_COLUMNS:
                yield Declaration(text, table[1], "column", row_at(end), row_at(end))
            previous = text
        yield Declaration(table[1], "", "table", row_at(table.start()), row_at(end))
    for lead in leads:
        if lead[0][-1] in "\"'" and (name := _WORD.match(code, lead.end())):
            yield Declaration(name[0], "", "table", row_at(lead.start()), row_at(lead.end()))


def has_tables(text: str) -> bool:
    return bool(_LEAD.search(text.encode(errors="replace")))


def find_table_changes(code: str) -> Iterator[tuple[bool, str, str, int]]:
    """Whether it is there afterwards, a table, its column or "", and the statement's offset."""
    table = ""
    for found in _ALTER.finditer(code):
        verb, named, action, column, new_name = found.groups()
        if verb or found[0] == ";":
            table = named if verb and verb.lower() == "alter" else ""
            if verb and not table:
                yield False, named, "", found.start()
        elif table and new_name:
            yield False, table, "", found.start()
            yield True, new_name, "", found.start()
        elif table and column.lower() not in _NOT_COLUMNS:
            yield action.lower() == "add", table, column, found.start()
    for found in _CALL.finditer(code):
        yield found[1].lower() in ("add", "create"), found[3], found[4] or "", found.start()
