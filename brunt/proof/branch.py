"""Proposes patches as a pull request. The checkout, the index and HEAD are never touched."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from brunt.credentials import Scrubber
from brunt.errors import BruntError
from brunt.forges.github.client import GitHub, open_pull_request
from brunt.proof.folders import scratch_folder
from brunt.proof.project import Project
from brunt.proof.prover import Case
from brunt.repo.git import Git
from brunt.report.markup import code, prose
from brunt.text import count, one_line

REMOTE = "origin"
_MOST_LISTED = 40
_FALLBACK_IDENTITY = {"NAME": "brunt", "EMAIL": "brunt@localhost"}
_SETTINGS = {
    "core.hooksPath": os.devnull,  # a hook manager points git at hooks that come with the change
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "push.followTags": "false",
    "push.recurseSubmodules": "no",
}


@dataclass(frozen=True)
class Destination:
    commit: str  # the scanned head
    branch: str  # the remote's branch that stands at it


def find_destination(project: Project) -> Destination:
    """Raises BruntError, so call it before the scan."""
    listing, git = project.change.listing, project.git
    own = [path for path in listing.uncommitted if path not in project.change.unread]
    if listing.head_commit is None or own:
        raise BruntError("--pr builds on a commit. Commit and push your work, and scan that range.")
    with GitHub(project.env, project.root):
        pass
    if REMOTE not in git.line("remote").split():
        raise BruntError(f"--pr pushes to the remote `{REMOTE}`. Add it with `git remote add`.")
    heads = (
        line.split("\t") for line in git.line("ls-remote", "--heads", REMOTE).split("\n") if line
    )
    branches = [ref.removeprefix("refs/heads/") for sha, ref in heads if sha == listing.head_commit]
    if not branches:
        raise BruntError(
            f"--pr opens a pull request against the scanned branch, but no branch of {REMOTE} is "
            f"at {listing.head_commit[:12]}. Push the branch first."
        )
    likely = (
        listing.label.rpartition("..")[2].removeprefix(f"{REMOTE}/"),
        project.env.get("GITHUB_HEAD_REF"),
        git.line("symbolic-ref", "--quiet", "--short", "HEAD"),
    )
    branch = next((name for name in likely if name in branches), None) or branches[0]
    return Destination(listing.head_commit, branch)


def propose(project: Project, destination: Destination, cases: Sequence[Case]) -> str:
    """A commit for each patch, on a new branch. Gives the pull request's URL."""
    git = _with_identity(project.git.with_settings(_SETTINGS))
    commit = _commits(git, project, destination.commit, cases)
    branch = f"brunt/fix-{commit[:10]}"
    git.run("update-ref", f"refs/heads/{branch}", commit)
    try:
        git.run("push", REMOTE, f"refs/heads/{branch}:refs/heads/{branch}")
        title = f"Fix {count(len(cases), 'proven finding')} in {destination.branch}"
        return open_pull_request(
            project.env,
            project.root,
            head=branch,
            base=destination.branch,
            title=title,
            body=_body(cases),
        )
    except BruntError as error:
        said = Scrubber(project.env).scrub(str(error))
        raise BruntError(f"{said} The commits are on the branch {branch}.") from None


def _commits(git: Git, project: Project, parent: str, cases: Sequence[Case]) -> str:
    with scratch_folder() as scratch:
        git = git.with_variables(GIT_INDEX_FILE=str(scratch / "index"))
        git.run("read-tree", parent)
        for case in cases:
            if not case.patch or not case.patch.after:
                continue
            for path, data in case.patch.after.items():
                # What was scanned may be the checkout's form of it, with other line endings.
                has_crlf = b"\r\n" in git.run("cat-file", "blob", f"{parent}:{path}")
                stored = data if has_crlf else data.replace(b"\r\n", b"\n")
                blob = git.run("hash-object", "-w", "--no-filters", "--stdin", stdin=stored)
                entry = (project.head[path].mode, blob.decode().strip(), path)
                git.run("update-index", "--cacheinfo", *entry)
            # No words of the model: GitHub acts on "closes #1" and "[skip ci]" in a message.
            finding = case.finding
            message = f"Fix the finding at {one_line(finding.path)}:{finding.line}"
            tree = git.line("write-tree")
            parent = git.run("commit-tree", tree, "-p", parent, "-m", message).decode().strip()
    return parent


def _with_identity(git: Git) -> Git:
    """CI often has none."""
    for role in ("AUTHOR", "COMMITTER"):
        if not git.run("var", f"GIT_{role}_IDENT", accept=(0, 128)):
            git = git.with_variables(
                **{f"GIT_{role}_{k}": v for k, v in _FALLBACK_IDENTITY.items()}
            )
    return git


def _body(cases: Sequence[Case]) -> str:
    lines = ["A model wrote these patches, and brunt ran the checks below. Review them as usual.\n"]
    for case in cases[:_MOST_LISTED]:
        finding, proof = case.finding, case.proof
        assert proof.fix
        lines += [
            f"- {code(f'{finding.path}:{finding.line}')}: {prose(one_line(finding.title, 200))}",
            f"  - Proof: {prose(proof.reason)}",
            f"  - Patch: {prose(proof.fix.reason)}",
        ]
    return "\n".join(lines)
