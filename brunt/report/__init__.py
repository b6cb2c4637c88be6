"""The Report, and a file per format."""
