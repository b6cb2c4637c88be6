"""Canaries are drawn at random, so a slip in the stand-in's key would fail tests by chance."""

import random

import pytest

from benchmarks.answer_key import planted_bugs
from brunt.canary.languages import LANGUAGES
from brunt.canary.library import load_library
from brunt.canary.templates import fill


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_key_knows_every_bug_and_no_twin(language, typed, tmp_path):
    def vectors_claimed(code):
        lines = fill(code, "cart", random.Random(0), typed=typed).splitlines()
        prompt = "=== new\n" + "".join(f"{n}+|{line}\n" for n, line in enumerate(lines, 1))
        return [each["vector"] for each in planted_bugs(prompt, tmp_path)]

    for template in load_library().templates(language):
        assert vectors_claimed(template.bug) == [template.vector], template.name
        assert vectors_claimed(template.twin) == [], template.name
