"""What planting needs to know of each language that has a file in `canaries/`."""

from typing import NamedTuple

from brunt.repo.languages import language_of


class Language(NamedTuple):
    extension: str
    function_kind: str  # in its syntax tree
    import_form: str  # with {path}, or with its {module} and {name}
    import_shape: str  # a regular expression for an entry of `imports`
    import_example: str
    indent: str = "    "
    imports_come_first: bool = False  # so that none can be added at the end of a file
    needs_class: bool = False


_DOTTED = r"\w+(\.\w+)+"
LANGUAGES = {
    "python": Language(
        "py",
        "function_definition",
        "from {module} import {name}",
        r"\w+(\.\w+)*",
        "subprocess or shop.db.connect",
    ),
    "javascript": Language(
        "js",
        "function_declaration",
        'import {{ {name} }} from "{module}";',
        r"[\w@:./-]+\.\w+",
        "node:fs.readFileSync",
        indent="  ",
    ),
    "go": Language(
        "go",
        "function_declaration",
        'import "{path}"',
        r"([\w.-]+/)*\w+",
        "net/http",
        indent="\t",
        imports_come_first=True,
    ),
    "rust": Language("rs", "function_item", "use {path};", _DOTTED, "std.process.Command"),
    "java": Language(
        "java",
        "method_declaration",
        "import {path};",
        _DOTTED,
        "java.util.List",
        imports_come_first=True,
        needs_class=True,
    ),
    "kotlin": Language(
        "kt",
        "function_declaration",
        "import {path}",
        _DOTTED,
        "kotlin.math.abs",
        imports_come_first=True,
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
    path = path.replace(".", "::") if language == "rust" else path
    return LANGUAGES[language].import_form.format(path=path, module=module, name=name)
