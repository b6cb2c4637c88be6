"""`brunt bench mine`."""

import os
from datetime import datetime
from pathlib import Path

from brunt.bench.mining.mine import MinedCases, add_cases, case_lines, mine_history
from brunt.cli.console import emit, say
from brunt.files import check_writable
from brunt.repo.git import Git
from brunt.text import count


def mine(revisions: str, since: datetime | None, limit: int, output: Path) -> None:
    if str(output) == "-":
        emit(case_lines(mine_here(revisions, since, limit)))
        return
    check_writable(output)
    added = add_cases(output, mine_here(revisions, since, limit))
    advice = (
        "Read them: a fix can mislead." if added else "Try a longer history, or write your own."
    )
    say(f"Added {count(added, 'case')} to {output}. {advice}")


def mine_here(revisions: str, since: datetime | None, limit: int) -> MinedCases:
    git = Git.discover(Path.cwd(), dict(os.environ))
    mined = mine_history(git, revisions, since.isoformat() if since else None, limit)
    say(
        f"Read {count(mined.commits, 'commit')}, looked at {mined.fixes:,} whose subject speaks of "
        f"a fix, and made {count(len(mined.cases), 'case')}."
    )
    for reason, times in mined.left_out.most_common():
        say(f"Left out {times:,}: {reason}.")
    if git.line("rev-parse", "--is-shallow-repository") == "true":
        say("This clone is shallow. `git fetch --unshallow` gives more to mine.", label="note")
    return mined
