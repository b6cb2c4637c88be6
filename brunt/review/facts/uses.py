"""Finds the remaining uses of a subject. Only the likeliest files are parsed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from posixpath import basename, dirname

from brunt.repo.filetypes import is_test_file, is_text
from brunt.repo.languages import family
from brunt.repo.symbols.parsed import ParsedFile
from brunt.repo.trees import text_of
from brunt.review.facts.codebase import MODULE_SCOPED, Codebase, module_name, module_path
from brunt.review.facts.mentions import SELVES, Mention, mentions
from brunt.review.facts.model import Fact, FactSubject
from brunt.review.facts.signatures import misfit, same_kind, shifts
from brunt.review.facts.tables import sql_uses

_MOST_FILES = 12  # for one subject
_MOST_MENTIONS = 40  # in one file
_MOST_USES, _MOST_GUESSES = 8, 3
_NO_USERS = re.compile(r"\.(mdx?|rst|adoc|\w*ignore)$")
# How sure it is that a mention means the subject.
_BY_NAME, _NEARBY, _LINKED, _BROKEN = 1, 2, 3, 4
_Found = Iterator[tuple[int, Mention]]


def words_of(subject: FactSubject) -> list[str]:
    """The subject's name, then the words that a file which uses it is likely to hold."""
    words = [subject.owner, subject.owner.lower(), *subject.bases, module_name(subject.old_path)]
    words += ["CREATE"] if subject.kind == "sql" else []
    return [subject.name, *filter(None, words)]


def fact_about(subject: FactSubject, codebase: Codebase) -> Fact | None:
    paths, is_all = _candidates(subject, codebase)
    sources = codebase.read(paths)
    found: list[tuple[int, Mention]] = []
    if subject.kind == "file":
        found += [each for source in sources for each in _file_uses(subject, source, codebase)]
    elif subject.kind == "sql":
        found += [(_LINKED, each) for each in sql_uses(subject, sources)]
    elif subject.owner:
        found += _member_uses(subject, sources, codebase, is_all=is_all)
    else:
        found += [each for source in sources for each in _name_uses(subject, source, codebase)]
    if subject.kind == "signature":
        found = [(sure, m) for rank, m in found if (sure := _rank_of_call(subject, m, rank))]
    if not found:
        return None
    found.sort(key=lambda each: (-each[0], is_test_file(each[1].source.path)))
    uses = list({(m.source.path, m.row): m for _, m in found}.values())
    best = found[0][0]
    sure = len({(m.source.path, m.row) for rank, m in found if rank >= _LINKED})
    shown = uses[: min(_MOST_USES, max(sure, _MOST_GUESSES))]
    whole = is_all and len(sources) == len(paths) and not codebase.change.reader.index.gap
    which = "Uses that may not fit it" if subject.kind == "signature" else "Remaining mentions"
    notes = [] if whole and len(shown) == len(uses) else ["a sample"]
    notes += ["some may be unaffected, or mean something else"] if sure < len(shown) else []
    aside = f" ({'; '.join(notes)})" if notes else ""
    statement = f"{subject.statement} {which} follow{aside}."
    weight = best + (best == _LINKED and subject.kind != "signature")
    rows = tuple(codebase.use(each.source, each.row, each.last_row) for each in shown)
    return Fact(subject.file, subject.row, statement, rows, weight)


def _candidates(subject: FactSubject, codebase: Codebase) -> tuple[list[str], bool]:
    """The files most likely to use the subject, and whether no others could."""
    language, folder = family(subject.old_path), dirname(subject.old_path)
    hints = [codebase.holders(word) for word in words_of(subject)[1:]]
    owners, paths = codebase.holders(subject.owner), codebase.holders(subject.name)
    if subject.kind == "export":  # only a file that names the module can take a name from it
        paths = paths & hints[-1] | paths & {subject.file.path}
    scores = Counter(path for holders in (*hints, owners) for path in holders & paths)

    def may_use(path: str) -> bool:
        if subject.kind == "sql":
            return is_text(path) and (not subject.owner or path in owners)
        return not language or family(path) in (language, None) or subject.kind == "file"

    tiers = defaultdict(list)
    for path in paths:
        is_far = path.rpartition("/")[0] != folder
        tiers[path != subject.file.path, -scores.get(path, 0), is_far].append(path)
    # Lazy, because a name such as `get` is in most files of a repository.
    ranked = (
        path
        for tier in sorted(tiers)
        for tests in (False, True)
        for path in sorted(tiers[tier])
        if is_test_file(path) == tests and may_use(path) and not _NO_USERS.search(path)
    )
    best = list(islice(ranked, _MOST_FILES + 1))
    return best[:_MOST_FILES], len(best) <= _MOST_FILES


def _file_uses(subject: FactSubject, source: ParsedFile, codebase: Codebase) -> _Found:
    """Imports that now lead nowhere, and strings and settings that spell out the old path."""
    old_path = subject.old_path
    named = list(mentions(source, subject.name))[:_MOST_MENTIONS]
    for each in source.imports:
        modules = [each.module, each.as_submodule]
        if [old_path] in (codebase.resolve(source.path, module) for module in modules):
            yield from ((_LINKED, m) for m in named if m.row == each.row)
            if all(m.row != each.row for m in named):  # the statement spans several rows
                near = sorted(named, key=lambda m: abs(m.row - each.row))
                yield from ((_LINKED, m) for m in near[:1])
    has_namesake = basename(old_path) in codebase.file_names
    is_module = (
        "/" in old_path and source.family != "javascript" and not codebase.successors(old_path)
    )
    dotted = ".".join(old_path.rpartition(".")[0].split("/")[-2:])
    spellings = [old_path if has_namesake else basename(old_path), *[dotted] * is_module]
    pattern = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, spellings))})(?![\w-])")
    for mention in named if not subject.file.path.endswith(f"/{old_path}") else ():
        text = source.rows[mention.row].text
        is_new_path = subject.file.old_path and subject.file.path in text
        if pattern.search(text) and not is_new_path and mention.role == "text":
            yield _LINKED, mention


def _name_uses(subject: FactSubject, source: ParsedFile, codebase: Codebase) -> _Found:
    """Of a name at the top level of its module."""
    name, paths = subject.name, {subject.old_path, subject.file.path}
    is_same_file = source.path in paths
    aliases = [each.local for each in source.imports if each.name == name != each.local]
    named = [m for word in dict.fromkeys([name, *aliases]) for m in mentions(source, word)]
    has_own = not is_same_file and any(not each.owner for each in source.named.get(name, ()))
    module = module_name(subject.old_path)
    for mention in sorted(named, key=lambda m: m.qualifier not in ("", module))[:_MOST_MENTIONS]:
        qualifier = mention.qualifier
        meant = codebase.modules_meant(source, qualifier, name)
        linked = bool(paths.intersection(meant)) and not set(subject.moved_to).intersection(meant)
        if source.family in MODULE_SCOPED:
            is_import = any(each.row == mention.row for each in source.imports)
            is_lost = subject.kind != "export" or source.family == "python"
            linked |= (
                is_same_file and is_lost and not (qualifier or is_import) and mention.name == name
            )
        elif source.family and not qualifier and not meant:
            linked = _is_in_scope(subject, source)
        if linked and (qualifier or not has_own) and mention.role == "name":
            if qualifier or not (mention.is_declaration or mention.is_shadowed):
                yield _LINKED, mention
        elif _is_spelled_out(subject, mention) and mention.role == "text":
            yield _LINKED, mention
        elif (
            qualifier == module
            and source.family not in MODULE_SCOPED
            and mention.role == "name"
            and not meant
            and not subject.moved_to
        ):
            yield (_LINKED if source.family == "rust" else _NEARBY), mention


def _is_in_scope(subject: FactSubject, source: ParsedFile) -> bool:
    """Whether a bare name that is not traced to an import can mean the subject."""
    imported = [each for each in source.imports if each.local == subject.name]
    if source.path == subject.file.path:
        return not (subject.moved_to and re.search(r"include\b|::\*|\.\*", source.text))
    if source.family not in ("go", "rust", "java"):
        return not subject.moved_to
    if imported:
        package = f"/{imported[0].module.replace('.', '/')}"
        is_moved = any(f"/{dirname(path)}".endswith(package) for path in subject.moved_to)
        return f"/{dirname(subject.old_path)}".endswith(package) and not is_moved
    if source.family == "rust":
        return not subject.moved_to and any(each.name == "*" for each in source.imports)
    return basename(dirname(source.path)) == basename(dirname(subject.old_path))


def _is_spelled_out(subject: FactSubject, mention: Mention) -> bool:
    """As settings, entry points and mocks name code: `module.name` or `module:name`."""
    before = mention.source.text[max(0, mention.start - 200) : mention.start]
    if subject.kind == "signature" or not before.endswith((".", ":")):
        return False
    module = re.split(r"[^\w./]", before[:-1])[-1].replace(".", "/")
    is_whole = not mention.source.family or module == module_path(subject.old_path)
    is_plain = "/" in module or (is_whole and subject.kind == "name")  # not `config.json`
    return is_plain and f"/{module_path(subject.old_path)}".endswith(f"/{module}")


def _member_uses(
    subject: FactSubject, sources: list[ParsedFile], codebase: Codebase, *, is_all: bool
) -> list[tuple[int, Mention]]:
    """With no types to go by, a receiver that is named or made like the owner counts most."""
    name, owner = subject.name, subject.owner
    others = [
        each
        for source in sources
        for each in source.named.get(name, ())
        if each not in subject.new and each.kind != "column"
        if subject.kind != "signature" or source.rows[each.first].mark == " "
    ]
    if subject.kind == "name" and any(e.owner in (owner, *subject.bases) for e in others):
        return []  # it is inherited, or declared in another part of the type
    found = []
    is_distinct = is_all and not others and bool(re.search(r"[a-z][A-Z]|[^_]_", name))
    for source in sources:
        has_own = any(each.kind == "type" for each in source.named.get(owner, ()))
        if has_own and source.path != subject.file.path:
            continue
        for rank, mention in _ranked_members(subject, source, codebase):
            is_made = mention.role == "binding" and mention.qualifier in SELVES
            if is_made and rank == _LINKED and source.family in MODULE_SCOPED and not subject.new:
                return []  # the assignment creates the member
            if rank == _LINKED or is_distinct or (rank == _NEARBY and not others):
                found.append((rank, mention))
    linked = [each for each in found if each[0] == _LINKED]
    return linked if linked and not is_all else found


def _ranked_members(subject: FactSubject, source: ParsedFile, codebase: Codebase) -> _Found:
    owner = subject.owner
    knows_owner = source.path in codebase.holders(owner)
    receivers = _receivers(source, owner) if knows_owner else set()
    guess = _NEARBY if knows_owner else _BY_NAME

    def is_like_owner(word: str) -> bool:
        plain = word.replace("_", "").lower()
        return (
            word in receivers
            or plain == owner.lower()
            or (knows_owner and plain.endswith(owner.lower()))
        )

    named = sorted(mentions(source, subject.name), key=lambda m: not is_like_owner(m.qualifier))
    for mention in named[:_MOST_MENTIONS]:
        qualifier, role = mention.qualifier, mention.role
        if role == "none" or mention.is_declaration:
            continue
        if qualifier in SELVES or (not qualifier and role == "name"):
            if qualifier or _has_bare_members(mention):
                yield (_LINKED if _is_inside(mention, owner) else _BY_NAME), mention
        elif qualifier and (role != "text" or not source.language or source.is_markup):
            yield (_LINKED if is_like_owner(qualifier) else guess), mention
        elif _is_field_named(subject, mention):
            is_beside = owner in re.findall(r"\w+", source.rows[mention.row].text)
            yield (_LINKED if is_beside else guess), mention


def _receivers(source: ParsedFile, owner: str) -> set[str]:
    """The `a` of `a = Owner()`, `a: Owner`, `a *Owner` and `Owner a`."""
    found = set()
    for mention in list(mentions(source, owner))[:_MOST_MENTIONS]:
        text, word = source.rows[mention.row].text[:300], re.escape(owner)
        found.update(re.findall(rf"(\w+)[\s:=*&?]+(?:new |mut |\w+\.)?{word}\b", text))
        found.update(re.findall(rf"\b{word}[*&]? (\w+)", text))
    return found


def _is_inside(mention: Mention, owner: str) -> bool:
    """Whether it is in the owner, or in a type that extends it."""
    return any(
        owner in re.findall(r"\w+", each.signature if each.kind == "type" else each.owner)
        for each in mention.around
    )


def _has_bare_members(mention: Mention) -> bool:
    return mention.source.family not in (*MODULE_SCOPED, "go", "rust") and not mention.is_shadowed


def _is_field_named(subject: FactSubject, mention: Mention) -> bool:
    """Whether it is a key or a whole string, as constructors and ORMs take a field."""
    text, start = mention.source.text, mention.start
    is_whole = (
        text[max(0, start - 2) : start].removesuffix("-").endswith(("'", '"'))
        and text[start + len(mention.name)] in "\"'_"
    )
    is_field = subject.old is not None and subject.old.kind == "value"
    return is_field and (mention.role == "key" or (mention.role == "text" and is_whole))


def _rank_of_call(subject: FactSubject, mention: Mention, rank: int) -> int:
    """0 for a use that fits the new signature, or that the change has already updated."""
    source, arguments, old = mention.source, mention.arguments, subject.old
    is_edited = any(row.mark != " " for row in source.rows[mention.row : mention.last_row + 1])
    new = subject.new[-1]
    # Where only types changed, or the call cannot be bound, the reviewer has to judge.
    doubtful = 0 if is_edited or is_test_file(source.path) else min(rank, _NEARBY)
    if not arguments or not old:
        is_import = any(each.row == mention.row for each in source.imports)
        is_type = new.name != subject.name
        return 0 if is_import or is_type else doubtful
    passes_self = source.family in ("python", "rust") and mention.qualifier == subject.owner != ""
    if passes_self and re.match(r"\(\s*&?(mut )?self\b", text_of(arguments)):
        return doubtful
    if why := misfit(source, arguments, subject.new):
        fitted = is_edited or not misfit(source, arguments, [old])
        return (_BROKEN if rank == _LINKED else rank) if fitted else 0
    if not is_edited and (shifts(old, new, arguments) or not same_kind(old, new)):
        return rank
    return 0 if source.family == "python" and why == "" else doubtful
