"""What a file defines, declares and imports, from its syntax tree. Start at `parsed.py`."""
