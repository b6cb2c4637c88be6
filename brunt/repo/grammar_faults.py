"""Known faults of the grammars, and how to avoid each. Check them when a grammar is upgraded."""

import re

# Python's and Ruby's scanners end the process when their state outgrows 1,024 bytes. That takes
# at least 384 open indentations, or open heredocs and interpolations of that total size.
_INDENT = re.compile(rb"[\n\r\f\0](?:[ \t]++|\\\r?\n)++")
_MOST_INDENTS = 300
_HEREDOC = re.compile(rb"""<<[~-]?(?:\w++|(["'`]).*?\1)""")
_MOST_HEREDOC_BYTES = 200  # on one line
_MOST_INTERPOLATIONS = 100  # with no brace closed between them
# Bash's grammar needs memory in the square of a pipeline's length when an error follows it.
_PIPE = re.compile(rb"(?<!\|)\|(?!\|)")
_MOST_PIPES = 3000

# Kotlin's grammar takes `@A(1) internal class B` for an expression, needs a semicolon to end
# the member in `class A { val b = 1 }`, and fails on a variable that is named like a modifier.
_ARGUMENTS = rb"(?:\((?:[^()]|\([^()]*+\))*+\))?"
_MODIFIER = rb"(?:annotation|internal|private|public|data|open|sealed|abstract|suspend|inline)\b"
_ANNOTATED = re.compile(
    rb"(?m)^(@[\w.:]++)(%b(?:\s++(?:@[\w.:]++%b|%b))*+)" % (_ARGUMENTS, _ARGUMENTS, _MODIFIER)
)
_ONE_LINE_TYPE = re.compile(
    rb'(?m)^((?>[^\n{"]*?\b(?:class|object|interface)\b)[^\n{"]*+\{.*[^\s{]) \}(?=[),]*$)'
)
_MODIFIER_AS_VARIABLE = re.compile(rb"\b(?:open|override)(?=\??\.)")


def may_crash(language: str, data: bytes) -> bool:
    if language == "python":
        return len(set(_INDENT.findall(data))) > _MOST_INDENTS
    if language == "ruby" and b"<<" in data:
        sizes = (sum(len(m[0]) for m in _HEREDOC.finditer(line)) for line in data.split(b"\n"))
        depths = (part.count(b"#{") for part in data.split(b"}"))
        return max(sizes) > _MOST_HEREDOC_BYTES or max(depths) > _MOST_INTERPOLATIONS
    return language == "bash" and len(_PIPE.findall(data)) > _MOST_PIPES


def readable(language: str, data: bytes) -> bytes:
    """The same declarations at the same offsets, without the forms that the grammar misreads."""
    if language != "kotlin":
        return data
    data = _ANNOTATED.sub(lambda found: found[1] + re.sub(rb".", b" ", found[2]), data)
    data = _MODIFIER_AS_VARIABLE.sub(lambda found: found[0].upper(), data)
    data = _ONE_LINE_TYPE.sub(rb"\1;}", data).replace(b"\0", b" ")
    # The scanner loops for ever on an annotation that the end of the text cuts off.
    return data if data.endswith(b"\n") else data + b"\n"
