"""From git to a Change: ranges, blobs, hunks, syntax, and what may be sent."""
