"""A file per provider; the limiter, retries, cache and budget stand once, around them all."""
