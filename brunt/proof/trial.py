"""One test of one finding, run against versions of the project."""

from dataclasses import dataclass

from brunt.proof.asking import Feedback
from brunt.proof.copy import Files
from brunt.proof.outcome import Outcome
from brunt.proof.outgoing import cleared_output
from brunt.proof.rig import Rig
from brunt.proof.runners.base import Test
from brunt.proof.subject import Subject
from brunt.text import one_line


@dataclass(frozen=True)
class Trial:
    rig: Rig
    subject: Subject
    test: Test

    async def run(self, files: Files) -> Outcome:
        return await self.rig.run(self.subject.runner, files, self.test)

    async def first_not_passing(self, *versions: Files) -> Outcome | None:
        for files in versions:
            if not (outcome := await self.run(files)).passes:
                return outcome
        return None

    def feedback(self, answer: str, reason: str, outcome: Outcome | None = None) -> Feedback:
        """With an outcome, "{}" in the reason is its account, which goes through the gate."""
        if outcome is None:
            return Feedback(answer, reason)
        subject = self.subject
        detail, output = cleared_output(
            subject.project, subject.paths, self.test.code, outcome.detail, outcome.output
        )
        account = outcome.account + (f" ({one_line(detail, 200)})" if outcome.detail else "")
        return Feedback(answer, reason.replace("{}", account), output)
