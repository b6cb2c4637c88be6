"""What a repository asks of its reviews: settings, guidelines, and accepted findings."""
