"""What changed: ranges, patches and the working tree, as rows."""
