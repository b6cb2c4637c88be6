"""Decides what to plant in a host: a mutation, a function, or a new file beside it."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache

from brunt.canary import mutate
from brunt.canary.hosts import is_side_path
from brunt.canary.library import Library
from brunt.canary.model import Canary
from brunt.canary.plant import Planting, plant_beside, plant_in
from brunt.canary.sites import site_of
from brunt.canary.templates import LANGUAGES, Template, template_language
from brunt.review.units import Unit

CoveredKinds = Callable[[str], frozenset[str]]


class Planter:
    def __init__(
        self,
        units: Sequence[Unit],
        library: Library,
        rng: random.Random,
        covered_kinds: CoveredKinds | None = None,
        batches: Sequence[Sequence[Unit]] = (),
    ) -> None:
        self._batch_of = {unit: batch for batch in batches for unit in batch}
        self._library, self._rng, self._covered_kinds = library, rng, covered_kinds
        self._paths = {unit.file.path for unit in units}
        written_in = Counter(template_language(unit.file.language) for unit in units)
        self._languages = sorted(LANGUAGES, key=lambda language: -written_in[language])
        self._site_of = cache(site_of)
        self._mutated: set[Unit] = set()
        self._uses: Counter[tuple[str, bool]] = Counter()

    def has_templates(self, vector: str) -> bool:
        return any(self._templates(language, vector) for language in self._languages)

    def plant(self, host: Unit, vector: str, *, decoy: bool = False, apart: bool = False) -> Canary:
        """It travels with the files that its host does. With `apart`, with nothing of theirs."""
        batch = () if apart else self._batch_of.get(host, ())
        mates = tuple(unit for unit in batch if unit.file is not host.file)
        is_side = is_side_path(host.file.path)
        for_rules = self._covered_kinds is not None
        # A security bug in a test is no sure finding, for a model or for the rules.
        inside = not apart and not (is_side and (for_rules or vector != mutate.VECTOR))
        site = self._site_of(host.file) if inside else None
        may_mutate = vector == mutate.VECTOR and not (decoy or for_rules or is_side)
        if site and may_mutate and host not in self._mutated:
            self._mutated.add(host)
            if found := mutate.mutations(host, site):
                one = self._rng.choice(found)
                return Canary(
                    *one.apply(host), one.name, vector, one.kind, False, host.file.path, mates
                )
        if site:
            for template in self._least_used(site.language, vector, decoy):
                if planting := plant_in(host, site, template, decoy, self._rng):
                    return self._canary(planting, template, decoy, host, mates)
        languages = filter(None, [template_language(host.file.language), *self._languages])
        template = next(t for name in languages for t in self._least_used(name, vector, decoy))
        planting = plant_beside(host, template, decoy, self._rng, self._paths)
        return self._canary(
            planting, template, decoy, host, () if apart or for_rules else (host, *mates)
        )

    def _templates(self, language: str, vector: str) -> list[Template]:
        templates = [one for one in self._library.templates(language) if one.vector == vector]
        if self._covered_kinds is None:
            return templates
        covered = self._covered_kinds(language)
        return [one for one in templates if one.rules and one.kind in covered]

    def _least_used(self, language: str, vector: str, decoy: bool) -> list[Template]:
        """A reviewer's blind spot for one bug should cost it one canary, not several."""
        templates = self._templates(language, vector)
        self._rng.shuffle(templates)
        return sorted(templates, key=lambda template: self._uses[template.name, decoy])

    def _canary(
        self, planting: Planting, of: Template, decoy: bool, host: Unit, along: tuple[Unit, ...]
    ) -> Canary:
        self._uses[of.name, decoy] += 1
        return Canary(*planting, of.name, of.vector, of.kind, decoy, host.file.path, along)
