"""The stated limits on input. docs/limits.md lists them."""

MAX_FILES = 20_000
MAX_FILE_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 50_000_000  # outputs are large, and are never sent
MAX_PATCH_BYTES = 100_000_000
MAX_SEARCHED_BYTES = 500_000_000  # held in memory for look-ups and facts
MAX_LINE_LENGTH = 40_000


def megabytes(size: int) -> str:
    return f"{size // 1_000_000} MB"
