"""Where a function and its imports can go in a host file, and in what style."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from ast_grep_py import SgNode, SgRoot

from brunt.canary.names import nouns_of
from brunt.canary.templates import WORD, import_statement, template_language
from brunt.repo.rows import ChangedFile

_IMPORT_KINDS = {
    "python": ("import_statement", "import_from_statement"),
    "javascript": ("import_statement",),
    "go": ("import_declaration",),
    "rust": ("use_declaration",),
    "java": ("import_declaration",),
}
_PREAMBLE = re.compile(r"comment|package_|future_import|hash_bang|shebang|inner_attribute")
# What belongs to the item after it, so that nothing may come between them.
_LEADS_ON = re.compile(r"comment|attribute_item|decorator|_signature$|empty_statement")
_CLASSES = re.compile("class_definition|(class|record)_declaration")
_WRAPPERS = ("decorated_definition", "export_statement")
_METHODS = ("function_definition", "method_definition")
_NO_CODE = (".pyi", ".ipynb", ".d.ts", ".d.mts", ".d.cts")


@dataclass(frozen=True)
class Slot:
    row: int  # new rows go before the row with this index
    indent: str = ""
    in_class: bool = False


class Site:
    """A whole, well-formed file in a language that has templates."""

    def __init__(self, file: ChangedFile, language: str, root: SgNode) -> None:
        self.file, self.language, self.root = file, language, root
        self.text = file.head_text

    @cached_property
    def words(self) -> frozenset[str]:
        """Every word of either version: a new name must be none of them."""
        return frozenset(WORD.findall("\n".join(row.text for row in self.file.rows)))

    @cached_property
    def nouns(self) -> list[str]:
        return nouns_of(self.file)

    @cached_property
    def taken(self) -> frozenset[str]:
        """Names that the file defines or imports, and so may not mean what a template expects."""
        names = {one.name for one in self.file.definitions if not one.owner}
        for node in self._imports:
            names.update(WORD.findall(re.sub(r"^from \S+", "", node.text())))
        return frozenset(names)

    @cached_property
    def indent(self) -> str:
        steps = Counter(re.findall(r"^\S.*[:{]\n+([ \t]+)\S", self.text, re.M))
        return steps.most_common(1)[0][0] if steps else usual_indent(self.language)

    @cached_property
    def is_module(self) -> bool:
        """For scripts: whether it may use `import` and `export`."""
        kinds = {node.kind() for node in self.root.named_children()}
        return bool(kinds & {"import_statement", "export_statement"})

    @cached_property
    def slots(self) -> list[Slot]:
        slots = self._slots_in(self.root, in_class=False)
        if self.language != "java":
            slots.append(Slot(len(self.file.rows)))
        return [slot for slot in slots if slot.row >= self.import_slot.row]

    @cached_property
    def import_slot(self) -> Slot:
        """After the first import, else after the comments and declarations that open the file."""
        nodes = self.root.named_children()
        if self._imports:
            group = (
                self._imports[0].find(kind="import_spec_list") if self.language == "go" else None
            )
            if group and group.text().startswith("(\n"):
                return Slot(self._row_of(group.range().start.line + 1), "\t")
            start = self._imports[0].range().start.index
            last = next(n for n in nodes if n.range().start.index >= start and _ends_its_line(n))
            return Slot(self._row_after(last))
        row = 0
        for node in nodes:
            if not _is_preamble(node):
                break
            if "comment" not in node.kind() or node.text().startswith(("#", "//!", "/*!")):
                row = self._row_after(node)
        return Slot(row)

    def import_line(self, path: str) -> str | None:
        """None if this file cannot import it."""
        if self.import_slot.indent:
            return f'\t"{path}"'  # inside Go's parentheses
        if path.startswith("node:") and self.file.path.endswith((".jsx", ".tsx")):
            return None
        if self.language != "javascript" or self.is_module:
            return import_statement(self.language, path)
        module, _, name = path.rpartition(".")
        return f'const {{ {name} }} = require("{module}");' if "require" in self.words else None

    def row_importing(self, path: str) -> int | None:
        """The row that already imports it in just that way."""
        line = self.import_line(path)
        for node in self._imports:
            span = node.range()
            for index in self.file.head_indexes[span.start.line : span.end.line + 1]:
                if self.file.rows[index].text == line:
                    return index
        return None

    @cached_property
    def _imports(self) -> list[SgNode]:
        kinds = _IMPORT_KINDS[self.language]
        return [node for node in self.root.named_children() if node.kind() in kinds]

    def _slots_in(self, parent: SgNode, *, in_class: bool) -> list[Slot]:
        slots = []
        for node in parent.named_children():
            if body := _class_body(node):
                slots += self._slots_in(body, in_class=True)
            if _ends_its_line(node) and self._may_follow(node, in_class):
                start = node.range().start
                line = self.file.rows[self._row_of(start.line)].text
                indent = line[: len(line) - len(line.lstrip())] if in_class else ""
                slots.append(Slot(self._row_after(node), indent, in_class))
        return slots

    def _may_follow(self, node: SgNode, in_class: bool) -> bool:
        kind, text = _unwrapped(node).kind(), node.text()
        if _LEADS_ON.search(kind) or _is_preamble(node) or kind in _IMPORT_KINDS[self.language]:
            return False
        if self.language == "java":
            return in_class
        if text.startswith("@") and "overload" in text.partition("def ")[0]:
            return False
        return kind in _METHODS if in_class else "\n" in text

    def _row_after(self, node: SgNode) -> int:
        return self._row_of(_last_line(node) + 1)

    def _row_of(self, line: int) -> int:
        indexes = self.file.head_indexes
        return indexes[line] if line < len(indexes) else len(self.file.rows)


def site_of(file: ChangedFile) -> Site | None:
    language = template_language(file.language)
    if not (file.language and language and file.whole and file.head_indexes):
        return None
    if file.path.endswith(_NO_CODE):
        return None
    root = SgRoot(file.head_text, file.language).root()
    return None if root.find(kind="ERROR") else Site(file, language, root)


def usual_indent(language: str) -> str:
    return {"go": "\t", "javascript": "  "}.get(language, "    ")


def _unwrapped(node: SgNode) -> SgNode:
    return node.named_children()[-1] if node.kind() in _WRAPPERS else node


def _is_preamble(node: SgNode) -> bool:
    """Comments, the package, a docstring, "use strict" and the like."""
    parts = [part.kind() for part in node.named_children()]
    is_text = node.kind() == "expression_statement" and parts == ["string"]
    return is_text or bool(_PREAMBLE.search(node.kind()))


def _class_body(node: SgNode) -> SgNode | None:
    node = _unwrapped(node)
    return node.field("body") if _CLASSES.search(node.kind()) else None


def _last_line(node: SgNode) -> int:
    return node.range().end.line - node.text().endswith("\n")


def _ends_its_line(node: SgNode) -> bool:
    """Whether only a comment follows it there. Go's line ends are nodes of their own."""
    line, after = _last_line(node), node.next()
    while after and after.range().start.line == line:
        is_remark = "comment" in after.kind() and _last_line(after) == line
        if after.text().strip() and not is_remark:
            return False
        after = after.next()
    return True
