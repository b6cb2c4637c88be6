"""Finds the literals of a text, and tells those that are data from those that run."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import re2

from brunt.repo.comments import STRING_OR_HASH_COMMENT, STRING_OR_SLASH_COMMENT
from brunt.repo.languages import extension, language_of
from brunt.repo.secrets.looks import RUNNERS, Look, look_of
from brunt.repo.secrets.tokens import lines_with

_PROSE = {"md", "mdx", "rst", "txt", "adoc"}
_SCRIPTS = {"sh", "bash", "zsh", "bat", "cmd", "mk", "dockerfile", "makefile", "justfile"}
_SETTINGS = {
    *("", "cfg", "cnf", "conf", "config", "dist", "env", "example", "ini", "ldif", "local"),
    *("http", "rest"),
    *("plist", "properties", "sample", "service", "template", "xml", "yaml", "yml"),
}
_HASH_COMMENTS = {"py", "pyi", "ipynb", "rb", "pl", "r", "tf", "toml", "ps1", "ex", "exs", "nix"}
_LONG_QUOTE = re.compile(r"\"{3}|'{3}|`|r#\"|\"#;|<<[<~-]?'?EO[A-Z]\b|^\s?EO[A-Z]\b", re.M)
_INTERPOLATION = re.compile(r"(?:[$#]\{|[$\\]\(|\{(?! *[\x22'\\]))(?![\w.-]+:[-=]?\Z)[^})]*\Z")
_EXPRESSION = re.compile(r"\{[{%][^}\n]*\Z")  # of a template or a workflow

_QUOTED = re.compile(r"""(["'`])(?=((?:(?!\1)[^\\\n]|\\[^"'\n]){4,4096}+)\\?\1)""")
_BARE = re.compile(r"""(?:[^\s"'`\\,;|&<>(){}\[\]]|&(?![a-z]{2}|\w=|[./&~\s])){4,}+""")
_PHRASE = re.compile(r"[=:] *+(\w++(?: \w++){2,9}) *$", re.MULTILINE)
_SEPARATOR = re.compile(r":[-=]|[=:](?!=)|^-p(?!ass|ort)")
_SUBSCRIPT = re.compile(r"""[\w)\]]\[["']""")
_PREREQUISITE_NEXT = re.compile(r"^[\w./ -]+:[^=\n]*\Z", re.MULTILINE)
_RUNNER = re.compile(rf"(?<![\w-])(?:{RUNNERS})(?![\w-])")
_RUN_NEXT = re.compile(rf"""(?<![\w-])(?:{RUNNERS})(?:[\s"'(\[,:]++-[\w-]+)*+[\s"'(\[,:]++\Z""")
_COMMAND_NEXT = re.compile(r"""(?:(?<!\\)\n|\A|[;|&`]|\$\()[ \t@-]*+(?:\w+=\S*+[ \t]+)*+["']?\Z""")
_RUN_VARIABLE = re.compile(
    rf"""(?<![\w-])(?:{RUNNERS})(?: -\w+)?[ (]["'$({{]*+(\w++)(?![=.])"""
    r"""|(?:^|[;|&])[ \t@]*+"?\$[{(]?(\w++)(?! ?[=:])""",
    re.MULTILINE,
)
_MAY_RUN_VARIABLE = re2.compile(rf"(?:\b(?:{RUNNERS})[ (]|\$)[^\n]*".encode())


@dataclass(frozen=True)
class SourceText:
    path: str
    text: str

    @cached_property
    def _format(self) -> str:
        stem = self.path.rpartition("/")[2].partition(".")[0].lower()
        if stem in ("dockerfile", "makefile", "justfile") and not language_of(self.path):
            return stem
        return extension(self.path) or ("sh" if self.text.startswith("#!") else "")

    @property
    def is_prose(self) -> bool:
        return self._format in _PROSE

    @property
    def is_script(self) -> bool:
        return self._format in _SCRIPTS

    @cached_property
    def is_plain(self) -> bool:
        """Whether a word without quotes is text, and not a variable."""
        return self.is_prose or self.is_script or self._format in _SETTINGS

    def literals(self, start: int, end: int) -> list[tuple[int, int]]:
        """Strings, words, and what follows a `=` or `:` in a word. Some lie within others."""
        spans = {match.span(2) for match in _QUOTED.finditer(self.text, start, end)}
        spans.update(self._words(start, end))
        if self._format in _SETTINGS:
            spans.update(match.span(1) for match in _PHRASE.finditer(self.text, start, end))
        return sorted(spans, key=lambda span: (span[0], -span[1]))

    def _words(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        for match in _BARE.finditer(self.text, start, end):
            first, word = match.start(), match[0]
            last = first + len(word.rstrip(".*:?") if self.is_prose else word)
            is_an_option = word.startswith("-p") and self.text[first - 1 : first] == " "
            if last - first >= 4 and not is_an_option:
                yield first, last
            if not word.isalnum():
                for separator in islice(_SEPARATOR.finditer(word), 8):
                    if last - first - separator.end() >= 4:
                        yield first + separator.end(), last

    def before(self, start: int) -> str:
        return self.text[max(0, start - 200) : start]

    def is_quoted(self, start: int, end: int) -> bool:
        quote = self.text[start - 1 : start]
        return quote in ('"', "'", "`") and self.text.startswith((quote, "\\" + quote), end)

    def is_data(self, start: int, end: int) -> bool:
        """Whether this is in a string or a comment, or in a format that needs no quotes."""
        if self.is_plain:
            return self.is_quoted(start, end) or not _EXPRESSION.search(self.before(start))
        index = bisect_right(self._data_spans, (start, 0))
        if index == 0 or end > self._data_spans[index - 1][1]:
            return False
        if self.is_quoted(start, end):
            return True
        opening = self._data_spans[index - 1][0]
        return not self.is_interpolated(start, opening) and not self.uses(start, end)

    def is_interpolated(self, start: int, opening: int = 0) -> bool:
        return _INTERPOLATION.search(self.text, max(opening, start - 200), start) is not None

    def in_long_string(self, start: int) -> bool:
        """Whether this is in a string of several lines. In a patch, quotes need not pair up."""
        return bisect_right(self._long_quotes, start) % 2 == 1

    def uses(self, start: int, end: int) -> int:
        """How often this word is a name in the code."""
        return 0 if self.is_plain else self._names[self.text[start:end]]

    def runs(self, start: int, end: int) -> bool:
        """Whether a command, a package, a call or a key stands here."""
        before = self.before(start)
        if self.text.startswith(("(", "[", "{"), end) or before.endswith("$"):
            return True
        if _SUBSCRIPT.search(before[-3:]) or before.endswith("${"):
            return True
        if self._format in ("makefile", "justfile", "mk") and _PREREQUISITE_NEXT.search(before):
            return True
        if before.endswith("`") and not self.is_prose:
            # In other languages, backticks run a command.
            return language_of(self.path) not in ("go", "javascript", "typescript", "tsx")
        if _RUN_NEXT.search(before[-80:]):
            return True
        return self.is_script and _COMMAND_NEXT.search(before) is not None

    def in_a_command(self, start: int) -> bool:
        """Whether an earlier word of the line, such as `sudo`, may run the word at `start`."""
        line = self.before(start).replace("\\\n", " ").rpartition("\n")[2]
        return _RUNNER.search(line) is not None

    def runs_variable(self, name: str) -> bool:
        return not self.is_prose and name in self._run_variables

    def is_a_value(self, start: int, end: int) -> bool:
        """Whether a password that was found elsewhere is a value here too, and not code."""
        before, after = self.before(start), self.text[end : end + 2]
        if re.search(r"[\w/.-]\Z", before[-1:]) and not before.endswith(" -p"):
            return False
        if re.match(r"[\w/-]|\.\w", after) or not self.is_data(start, end) or self.runs(start, end):
            return False
        if look_of(self.text[start:end]) >= Look.STRONG:
            return not (self.is_plain and not self.is_prose and _COMMAND_NEXT.search(before))
        # The password may also be a name, so it stays wherever a name would have an effect.
        line = before.rpartition("\n")[2]
        if self.is_script or self.uses(start, end) or self.in_a_command(start):
            return False
        if self.is_prose:
            return not _COMMAND_NEXT.search(before)
        if self.is_plain:
            return bool(re.fullmatch(r"""\s*[\w.]+ ?[:=] ?["']?""", line)) and after[:1] in "\"'\n"
        return after[1:] != ":"

    @cached_property
    def _lexer(self) -> re.Pattern[str]:
        return STRING_OR_HASH_COMMENT if self._format in _HASH_COMMENTS else STRING_OR_SLASH_COMMENT

    @cached_property
    def _data_spans(self) -> list[tuple[int, int]]:
        return [match.span() for match in self._lexer.finditer(self.text)]

    @cached_property
    def _long_quotes(self) -> list[int]:
        return [match.start() for match in _LONG_QUOTE.finditer(self.text)]

    @cached_property
    def _names(self) -> Counter[str]:
        return Counter(re.findall(r"\w{4,}", self._lexer.sub(" ", self.text)))

    @cached_property
    def _run_variables(self) -> set[str]:
        lines = lines_with(_MAY_RUN_VARIABLE, self.text)
        return {at[1] or at[2] for line in lines for at in _RUN_VARIABLE.finditer(self.text, *line)}
