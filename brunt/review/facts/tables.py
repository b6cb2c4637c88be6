"""SQL tables and columns that a change drops, or that some code stops handling."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import islice

from brunt.repo.filetypes import is_source, is_test_file
from brunt.repo.rows import ChangedFile
from brunt.repo.search import Pattern
from brunt.repo.symbols.parsed import ParsedFile
from brunt.repo.symbols.sql import TABLE_LEAD, find_table_changes
from brunt.review.facts.codebase import Codebase
from brunt.review.facts.mentions import Mention, mentions
from brunt.review.facts.model import Fact, FactSubject
from brunt.text import visible

_ALTERS = re.compile(r"(drop|rename|remove)[\s_]*(table|column)|alter\s+table", re.I)
_HISTORY = re.compile(r"migrat|alembic", re.I)
_TABLE_WORD = r"\b(?i:(?:from|into|update|join)[\s(]+|(?:delete|insert)\()[\"`]?(?:\w+\.)?"
_MENTION = re.compile(rf"(?:{_TABLE_WORD}|[\"'](?=\w+[\"']))([A-Za-z]\w{{2,60}})\b", re.A)
_STATEMENT_REACH = 400  # characters between a column and its table
_MOST_TABLES, _MOST_SCHEMAS, _MOST_MENTIONS = 500, 10, 200


def dropped_by_statements(codebase: Codebase, declared: Container[str]) -> Iterator[FactSubject]:
    """Leaves out what the change also creates, as in a rebuilt table or a migration's undo step."""
    dropped, created = {}, set()
    for file in codebase.change.files:
        added = "\n".join(file.rows[i].text for i in file.changed if file.rows[i].mark == "+")
        wanted = is_source(file.path) and not is_test_file(file.path) and _ALTERS.search(added)
        for source in codebase.read([file.path] if wanted else []):
            for stays, table, column, offset in find_table_changes(source.code):
                name, row = f"{table}.{column}".rstrip("."), source.row_at(offset)
                what = f"The SQL {'column' if column else 'table'} `{visible(name)}`"
                said = f"{what} is dropped or renamed in {visible(file.path)}."
                if file.rows[row].mark == "+" and stays:
                    created.add(name)
                elif file.rows[row].mark == "+" and name not in declared:
                    owner = table if column else ""
                    dropped[name] = FactSubject("sql", file, row, said, column or table, owner)
    return (subject for name, subject in dropped.items() if name not in created)


def sql_uses(subject: FactSubject, sources: list[ParsedFile]) -> Iterator[Mention]:
    """Earlier migrations keep the old name for ever, so they do not count as uses."""
    sources = [source for source in sources if not _HISTORY.search(source.path)]
    schemas = [source for source in sources if not is_test_file(source.path)]
    namesakes = [each for source in schemas for each in source.named.get(subject.name, ())]
    if subject.old and any(
        e.kind == subject.old.kind and e.owner == subject.owner for e in namesakes
    ):
        return  # another file declares it too
    table = re.escape(subject.owner or subject.name)
    statement = re.compile(rf"{_TABLE_WORD}{table}\b|\([\"']{table}[\"']")
    reach = _STATEMENT_REACH if subject.owner else 20
    for source in sources:
        for mention in islice(mentions(source, subject.name), _MOST_MENTIONS):
            near = source.text[max(0, mention.start - reach) : mention.start + len(table) + reach]
            is_cause = source.path == subject.file.path and mention.row == subject.row
            is_use = statement.search(near) and not is_cause and not mention.is_declaration
            if is_use and mention.role == "text":
                yield mention


def lost_tables(codebase: Codebase) -> Iterator[Fact]:
    """A table that the change mentions less often than before, such as in a cascade of deletes."""
    balance: Counter[str] = Counter()
    places: dict[str, tuple[ChangedFile, int]] = {}
    for file in codebase.change.files:
        if file.status != "deleted" and is_source(file.path) and not is_test_file(file.path):
            for index in file.changed:
                mark, _, text = file.rows[index]
                for word in re.findall(r"\w+", text):
                    balance[word] += 1 if mark == "+" else -1
                for word in _MENTION.findall(text) if mark == "-" else ():
                    places.setdefault(word, (file, index))
    words = [word for word in places if balance[word] < 0][:_MOST_TABLES]
    pattern = rf"(?i:{TABLE_LEAD})[^(]*\b({'|'.join(words)})\b"
    paths = sorted(codebase.change.reader.index.find(Pattern(pattern))) if words else []
    schemas = codebase.read([path for path in paths if not is_test_file(path)][-_MOST_SCHEMAS:])
    for word in words:
        tables = [(s, d) for s in schemas for d in s.named.get(word, ()) if d.kind == "table"]
        for source, table in tables[-1:]:
            file, row = places[word]
            in_code = word in file.base.code.split("\n")[file.base.places.index(row)]
            # The function must still be there, and no longer name the table.
            left = [d for d in file.definitions if d.qualified_name == file.symbol_at(row)]
            rows = file.rows[left[0].first : left[0].last + 1] if left else file.rows
            named = {_plain(w) for r in rows if r.mark != "-" for w in re.findall(r"\w+", r.text)}
            if not in_code or _plain(word) in named or (file.symbol_at(row) and not left):
                continue
            statement = f"{visible(file.path)} lost a mention of the SQL table `{word}`."
            yield Fact(file, row, statement, (codebase.use(source, table.first, table.last),))


def _plain(word: str) -> str:
    return word.replace("_", "").lower()
