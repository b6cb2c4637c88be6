"""List the rule hits that gate real changes, for a reader to label.

    python -m benchmarks.gating [REPOSITORY ...]

With no argument it scans the release pairs below. A repository is scanned as `master..HEAD`.
"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from benchmarks.release_pair import build, built_once
from brunt.rules.catalog import all_rules

# Chosen before the rules were run on them. Once rules are tuned on a pair, it flatters them.
UPGRADES = """
pypi alembic 1.8.0 1.13.0
pypi celery 5.2.7 5.3.6
pypi datasette 0.56 0.64.6
pypi django 4.1 4.2
pypi ipython 8.0.0 8.20.0
pypi mkdocs 1.3.0 1.5.3
pypi redis 4.0.0 5.0.1
pypi scrapy 2.6.0 2.11.0
pypi tortoise-orm 0.18.0 0.20.0
pypi urllib3 1.26.18 2.0.7
pypi yt-dlp 2023.3.4 2023.12.30
npm knex 1.0.1 3.0.1
npm node-gyp 8.4.1 10.0.1
npm nodemailer 6.4.0 6.9.8
npm pm2 4.5.0 5.3.0
npm sequelize 6.12.0 6.35.0
"""
# From the release with a security fix to the one before, so that there are true hits to count.
FIXES_UNDONE = """
pypi django 3.0.3 3.0.2
pypi joblib 1.2.0 1.1.0
pypi langgraph-checkpoint-sqlite 2.0.11 2.0.10
pypi llama-index-cli 0.4.1 0.4.0
pypi llama-index-vector-stores-duckdb 0.3.1 0.3.0
pypi setuptools 70.0.0 69.5.1
pypi torchgeo 0.6.1 0.6.0
npm command-exists 1.2.4 1.2.2
npm dns-sync 0.1.3 0.1.0
npm find-process 1.4.5 1.4.4
npm growl 1.10.0 1.9.2
npm macaddress 0.2.9 0.2.8
npm ps 1.0.0 0.0.2
npm whereis 0.4.1 0.4.0
"""


def release_pairs(lines: str) -> Iterator[Path]:
    for line in lines.strip().splitlines():
        ecosystem, package, base, head = line.split()
        yield built_once(
            user_cache_path("release-pair") / "gating" / f"{package}-{base}-{head}",
            lambda draft: build(ecosystem, package, base, head, draft, []),  # noqa: B023
        )


def list_hits(repo: Path) -> int:
    """Prints the hits that gate, and returns how many there are."""
    command = [sys.executable, "-m", "brunt", "scan", "master..HEAD", "--provider", "rules"]
    with TemporaryDirectory() as home:
        done = subprocess.run(
            [*command, "--format", "json", "--canaries", "0"],
            cwd=repo,
            env={"HOME": home, "PATH": os.environ["PATH"]},
            capture_output=True,
            text=True,
        )
    if not done.stdout:
        sys.exit(f"The scan of {repo} failed:\n{done.stderr}")
    rules = {rule.id for rule in all_rules()}
    hits = [each for each in json.loads(done.stdout)["findings"] if each["source"] in rules]
    gating = [each for each in hits if each["gates"]]
    print(f"{repo.name}: {len(gating)} of {len(hits)} hits gate", flush=True)
    for hit in gating:
        code = next(line["text"] for line in hit["excerpt"] if line["flagged"])
        print(f"  {hit['path']}:{hit['line']} {hit['source']} {code.strip()[:120]!r}")
    return len(gating)


if __name__ == "__main__":
    repos = (
        map(Path, sys.argv[1:]) if sys.argv[1:] else release_pairs(UPGRADES + FIXES_UNDONE.lstrip())
    )
    print(f"{sum(map(list_hits, repos))} hits gate in all")
