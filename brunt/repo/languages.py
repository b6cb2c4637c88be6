"""Which language a path is written in."""

from functools import lru_cache

# Each language needs a grammar among the dependencies, and node kinds in symbols/.
_EXTENSIONS = {
    "python": "py pyi pyw ipynb",
    "javascript": "js mjs cjs jsx",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "kotlin": "kt kts",
    "c": "c h",
    "cpp": "cc cpp cxx hh hpp hxx",
    "csharp": "cs",
    "ruby": "rb rake",
    "php": "php",
    "swift": "swift",
    "scala": "scala",
    "bash": "sh bash",
    "lua": "lua",
}
_LANGUAGES = {suffix: name for name, all_ in _EXTENSIONS.items() for suffix in all_.split()}
_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c", "kotlin": "java"}


def extension(path: str) -> str:
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def language_of(path: str) -> str | None:
    """The grammar for this path, if brunt reads its syntax."""
    return _LANGUAGES.get(extension(path))


@lru_cache(maxsize=65_536)
def family(path: str) -> str | None:
    """Files of one family can use each other's names."""
    language = "javascript" if extension(path) in ("vue", "svelte") else language_of(path)
    return _FAMILIES.get(language or "", language)
