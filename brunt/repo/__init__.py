"""The repository: git, its files and their syntax, and the reader of all that is sent."""
