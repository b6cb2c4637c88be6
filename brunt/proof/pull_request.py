"""Proposes patches as a pull request. The checkout, the index and HEAD are never touched."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from brunt.credentials import Scrubber
from brunt.errors import BruntError
from brunt.forges.github.client import GitHub, open_pull_request
from brunt.proof.project import Project
from brunt.proof.prover import ProofResult
from brunt.proof.scratch import scratch_folder
from brunt.repo.git import Git
from brunt.report.markup import code, prose
from brunt.text import count, one_line

REMOTE = "origin"
_MOST_LISTED = 40
_SETTINGS = {
    "core.hooksPath": os.devnull,  # a hook manager points git at hooks that come with the change
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "push.followTags": "false",
    "push.recurseSubmodules": "no",
}


@dataclass(frozen=True)
class TargetBranch:
    commit: str  # the scanned head
    name: str  # the remote's branch whose tip is that commit


def find_target_branch(project: Project) -> TargetBranch:
    """Raises BruntError, so call it before the scan."""
    listing, git = project.change.listing, project.git
    own = [path for path in listing.uncommitted if path not in project.change.unread]
    if listing.head_commit is None or own:
        raise BruntError("--pr builds on a commit. Commit and push your work, and scan that range.")
    with GitHub(project.env, project.root):  # checks that there is a token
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
    return TargetBranch(listing.head_commit, branch)


def propose_fixes(project: Project, target: TargetBranch, fixes: Sequence[ProofResult]) -> str:
    """A commit for each patch, on a new branch. Returns the pull request's URL."""
    git = _with_identity(project.git.with_settings(_SETTINGS))
    commit = _commits(git, project, target.commit, fixes)
    branch = f"brunt/fix-{commit[:10]}"
    git.run("update-ref", f"refs/heads/{branch}", commit)
    try:
        git.run("push", REMOTE, f"refs/heads/{branch}:refs/heads/{branch}")
        title = f"Fix {count(len(fixes), 'proven finding')} in {target.name}"
        return open_pull_request(
            project.env, project.root, head=branch, base=target.name, title=title, body=_body(fixes)
        )
    except BruntError as error:
        said = Scrubber(project.env).scrub(str(error))
        raise BruntError(f"{said} The commits are on the branch {branch}.") from None


def _commits(git: Git, project: Project, parent: str, fixes: Sequence[ProofResult]) -> str:
    with scratch_folder() as scratch:
        git = git.with_variables(GIT_INDEX_FILE=str(scratch / "index"))
        git.run("read-tree", parent)
        for result in fixes:
            if not result.patch or not result.patch.after:
                continue
            for path, data in result.patch.after.items():
                # The scan may have read the checkout, whose line endings git converts.
                has_crlf = b"\r\n" in git.run("cat-file", "blob", f"{parent}:{path}")
                stored = data if has_crlf else data.replace(b"\r\n", b"\n")
                blob = git.run("hash-object", "-w", "--no-filters", "--stdin", stdin=stored)
                entry = (project.head[path].mode, blob.decode().strip(), path)
                git.run("update-index", "--cacheinfo", *entry)
            # The model's words stay out: GitHub acts on "closes #1" and "[skip ci]" in a message.
            finding = result.finding
            message = f"Fix the finding at {one_line(finding.path)}:{finding.line}"
            tree = git.line("write-tree")
            parent = git.run("commit-tree", tree, "-p", parent, "-m", message).decode().strip()
    return parent


def _with_identity(git: Git) -> Git:
    """git in CI often has no user name, and refuses to commit without one."""
    for role in ("AUTHOR", "COMMITTER"):
        if not git.run("var", f"GIT_{role}_IDENT", accept=(0, 128)):
            identity = {f"GIT_{role}_NAME": "brunt", f"GIT_{role}_EMAIL": "brunt@localhost"}
            git = git.with_variables(**identity)
    return git


def _body(fixes: Sequence[ProofResult]) -> str:
    lines = ["A model wrote these patches, and brunt ran the checks below. Review them as usual.\n"]
    for result in fixes[:_MOST_LISTED]:
        finding = result.finding
        assert result.fix
        lines += [
            f"- {code(f'{finding.path}:{finding.line}')}: {prose(one_line(finding.title, 200))}",
            f"  - Proof: {prose(result.reason)}",
            f"  - Patch: {prose(result.fix.reason)}",
        ]
    return "\n".join(lines)
