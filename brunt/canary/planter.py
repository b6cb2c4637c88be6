"""Chooses what to plant in a pack, and where. The same seed and turn give the same canaries."""

import random
from collections import ChainMap, Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import count

from brunt.canary.hosts import is_test_or_docs, risk
from brunt.canary.languages import LANGUAGES, template_language
from brunt.canary.library import Library
from brunt.canary.planted import Canary, Planted
from brunt.canary.templates import Template
from brunt.canary.writing import append, new_file
from brunt.repo.languages import family
from brunt.repo.rows import ChangedFile
from brunt.review.context import words_in
from brunt.review.packs import Pack
from brunt.vectors import Vector

_HOSTS_TRIED = 4
# The decoy's template is this many turns after the bug's. The number is even, so that with two
# vectors both get the same one, and large, so that the decoy is not the bug's own twin.
_DECOY_OFFSET = 6


class Planter:
    def __init__(
        self,
        library: Library,
        seed: str,
        paths: Mapping[str, object],
        is_fit: Callable[[Template], bool] = lambda template: True,
    ) -> None:
        """`paths` are those of the repository, which no new file may take."""
        self._library, self._paths, self._is_fit = library, paths, is_fit
        self._seed = random.Random(seed).getrandbits(32)

    def tested(self, vectors: Sequence[Vector], pack: Pack) -> list[str]:
        """The vectors that cover the whole pack, and have canaries."""
        return [
            vector.name
            for vector in vectors
            if all(vector.covers(file.path) for file in pack.files)
            if any(self._templates(language, vector.name, pack) for language in LANGUAGES)
        ]

    def plant(
        self,
        pack: Pack,
        vectors: Sequence[str],
        turn: int,
        decoys: Sequence[bool] = (False, True),
        *,
        apart: bool = False,
    ) -> Planted:
        """One canary for each of `decoys`. With `apart`, nothing of the pack goes with them.

        From turn to turn the vectors alternate, and each goes through its templates, so that a
        reviewer who always misses one kind of bug misses one canary and not several.
        """
        rng = random.Random(f"{self._seed} {turn} {apart}")
        turns = {False: count(turn), True: count(turn + _DECOY_OFFSET)}
        wanted = [(decoy, next(turns[decoy])) for decoy in decoys]
        rng.shuffle(wanted)
        hosts = self._hosts(pack, rng)
        # A security bug in a test or an example is no sure finding.
        inside = [
            host for host in hosts[:_HOSTS_TRIED] if not (apart or is_test_or_docs(host.path))
        ]
        names = {word: None for unit in pack.units for word in words_in(unit.file, unit.shown)}
        taken = ChainMap[str, object](names, self._paths)  # type: ignore[arg-type]
        files: dict[str, ChangedFile] = {}
        canaries = []
        for decoy, number in wanted:
            template = self._template(hosts, pack, vectors, number)
            places = [files.get(host.path, host) for host in inside]
            places += [file for file in files.values() if file.path not in self._paths]
            fitting = (append(file, template, decoy, rng, taken) for file in places)
            file, rows, function = next(filter(None, fitting), None) or new_file(
                hosts[0], template, decoy, rng, taken
            )
            files[file.path] = file
            taken |= {file.path: None, function: None}
            canaries.append(Canary(template, decoy, file.path, rows, function))
        return Planted(Pack(()) if apart else pack, tuple(canaries), files)

    def _hosts(self, pack: Pack, rng: random.Random) -> list[ChangedFile]:
        """Risky code first. Chance orders the files whose risk is similar."""
        score: Counter[ChangedFile] = Counter()
        for unit in pack.units:
            has_templates = template_language(family(unit.file.path)) is not None
            score[unit.file] = max(score[unit.file], risk(unit) + 10 * has_templates)
        return sorted(pack.files, key=lambda file: -score[file] * rng.uniform(1, 1.5))

    def _template(
        self, hosts: Sequence[ChangedFile], pack: Pack, vectors: Sequence[str], turn: int
    ) -> Template:
        lap, place = divmod(turn + self._seed, len(vectors))
        own = (template_language(h.language) or template_language(family(h.path)) for h in hosts)
        names = [*own, *LANGUAGES]
        options = (self._templates(name, vectors[place], pack) for name in names)
        templates = next(filter(None, options))
        random.Random(self._seed).shuffle(templates)
        return templates[lap % len(templates)]

    def _templates(self, language: str | None, vector: str, pack: Pack) -> list[Template]:
        return [
            each
            for each in (self._library.templates(language) if language else ())
            if each.vector == vector and self._is_fit(each)
            # In a browser, an import from Node would be a real bug.
            if each in self._library.own or not each.needs_node or _runs_on_node(pack)
        ]


def _runs_on_node(pack: Pack) -> bool:
    scripts = [file for file in pack.files if family(file.path) == "javascript"]
    main = [file for file in scripts if not is_test_or_docs(file.path)]
    return bool(main) and all("node:" in file.head_text for file in main)
