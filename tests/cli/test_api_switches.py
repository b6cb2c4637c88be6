import pytest

from brunt import BruntError, scan


def test_a_word_does_not_count_as_trust(repo):
    repo.change({}, {"a.py": "def run(text):\n    return eval(text)  # brunt: ignore fine\n"})
    with pytest.raises(BruntError, match="trust_change"):
        scan("master..HEAD", repo=repo.path, provider="rules", trust_change="false")
