"""What planting needs to know of each language that has a file in `canaries/`."""

from typing import NamedTuple

from brunt.repo.languages import language_of


class CanaryLanguage(NamedTuple):
    extension: str
    function_kind: str  # in its syntax tree
    import_form: str  # with {path}, or with its {module} and {name}
    import_shape: str  # a regular expression for an entry of `imports`
    import_example: str
    indent: str = "    "
    imports_come_first: bool = False  # so that none can be added at the end of a file
    # The lines before and after a function that needs a class, with its {name} or {camel_name}.
    wrapper: tuple[str, str] | None = None
    first_line: str = ""  # of a new file
    # The rest are regular expressions.
    package_line: str = r"package [\w.]+;?"  # a host's line that a new file repeats
    block_start: str = r"\S.*[:{]"  # a line after which a host shows one step of indentation
    closed_by: str = "(?!)"  # found in a host that can take no function at its end
    name_kinds: str = ".*identifier"  # of the syntax nodes that may use an import


_DOTTED = r"\w+(\.\w+)+"
_BRACE = r"(?:\S.*\) )?\{"
_C = CanaryLanguage(
    "c",
    "function_definition",
    "#include <{module}>",
    r"[\w./-]+\.\w+",
    "stdio.h.snprintf",
    imports_come_first=True,
    block_start=_BRACE,
    name_kinds=".*identifier|primitive_type",
)
LANGUAGES = {
    "python": CanaryLanguage(
        "py",
        "function_definition",
        "from {module} import {name}",
        r"\w+(\.\w+)*",
        "subprocess or shop.db.connect",
    ),
    "javascript": CanaryLanguage(
        "js",
        "function_declaration",
        'import {{ {name} }} from "{module}";',
        r"[\w@:./-]+\.\w+",
        "node:fs.readFileSync",
        indent="  ",
    ),
    "go": CanaryLanguage(
        "go",
        "function_declaration",
        'import "{path}"',
        r"([\w.-]+/)*\w+",
        "net/http",
        indent="\t",
        imports_come_first=True,
    ),
    "rust": CanaryLanguage("rs", "function_item", "use {path};", _DOTTED, "std.process.Command"),
    "java": CanaryLanguage(
        "java",
        "method_declaration",
        "import {path};",
        _DOTTED,
        "java.util.List",
        imports_come_first=True,
        wrapper=("class {name} {{", "}"),
    ),
    "kotlin": CanaryLanguage(
        "kt",
        "function_declaration",
        "import {path}",
        _DOTTED,
        "kotlin.math.abs",
        imports_come_first=True,
    ),
    "c": _C,
    "cpp": _C._replace(extension="cpp", import_example="vector.vector"),
    "csharp": CanaryLanguage(
        "cs",
        "local_function_statement",
        "using {module};",
        _DOTTED,
        "System.IO.File",
        imports_come_first=True,
        wrapper=("static class {name}\n{{", "}"),
        package_line=r"namespace [\w.]+;",
        block_start=_BRACE,
    ),
    "ruby": CanaryLanguage(
        "rb",
        "method",
        'require "{module}"',
        r"[\w/-]+\.\w+",
        "json.JSON",
        indent="  ",
        wrapper=("class {camel_name}", "end"),
        block_start=r"(?:class|module|def) .*",
        closed_by=r"(?m)^__END__",
        name_kinds="identifier|constant",
    ),
    "php": CanaryLanguage(
        "php",
        "function_definition",
        "use {path};",
        _DOTTED,
        "Psr.Log.LoggerInterface",
        imports_come_first=True,
        first_line="<?php",
        package_line=r"namespace [\w\\]+;",
        block_start=_BRACE,
        # Outside the tags code is text, and beside a namespace in braces it is an error.
        closed_by=r"(?i)\A(?!<\?php)|\?>|__halt_compiler|\bnamespace\b[\s\w\\]*\{",
        name_kinds="name",
    ),
    "swift": CanaryLanguage(
        "swift", "function_declaration", "import {module}", _DOTTED, "Foundation.URL"
    ),
}


def template_language(grammar: str | None) -> str | None:
    """The language whose templates fit a file of this grammar."""
    language = "javascript" if grammar in ("typescript", "tsx") else grammar
    return language if language in LANGUAGES else None


def is_typescript(path: str) -> bool:
    return language_of(path) in ("typescript", "tsx") or path.endswith((".svelte", ".vue"))


def import_statement(language: str, path: str) -> str:
    module, _, name = path.rpartition(".")
    if language == "python" and not module:
        return f"import {name}"
    path = path.replace(".", {"rust": "::", "php": "\\"}.get(language, "."))
    return LANGUAGES[language].import_form.format(path=path, module=module, name=name)
