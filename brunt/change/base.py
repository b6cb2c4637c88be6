"""Finds the commit that a change starts from, and refuses when it cannot be sure."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from brunt.change.listing import Listing
from brunt.errors import BruntError
from brunt.repo.git import Git
from brunt.text import one_line

_USUAL_NAMES = ("main", "master", "trunk")
_DEVELOPMENT_NAMES = ("develop", "development", "dev")  # only where a remote's HEAD says so
# Most CI systems set CI; the others are for those that do not.
_CI_VARIABLES = (
    *("CI", "GITHUB_ACTIONS", "GITHUB_EVENT_PATH", "GITLAB_CI", "TF_BUILD", "JENKINS_URL"),
    *("TEAMCITY_VERSION", "CODEBUILD_BUILD_ID", "BUILDKITE", "CIRCLECI", "bamboo_buildKey"),
)
# CI variables that name the target of a pull request, and then those for the default branch.
_TARGET_VARIABLES = (
    *("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CHANGE_TARGET"),
    *("BITBUCKET_PR_DESTINATION_BRANCH", "SYSTEM_PULLREQUEST_TARGETBRANCH"),
    *("BUILDKITE_PULL_REQUEST_BASE_BRANCH", "CODEBUILD_WEBHOOK_BASE_REF"),
    *("CI_DEFAULT_BRANCH", "BUILDKITE_PIPELINE_DEFAULT_BRANCH"),
)
_SOURCE_VARIABLES = (
    *("GITHUB_HEAD_REF", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", "CHANGE_BRANCH"),
    *("BITBUCKET_BRANCH", "SYSTEM_PULLREQUEST_SOURCEBRANCH", "BUILDKITE_BRANCH"),
)
_HOW_TO_NAME_A_BASE = (
    "Name the base, as in `brunt scan origin/main..HEAD`, and fetch it if need be. "
    "`brunt scan HEAD` reviews uncommitted work, and `brunt audit` every file."
)


@dataclass(frozen=True)
class Base:
    """Where a change starts."""

    name: str
    commit: str | None  # the fork point; None stands for the empty tree
    tip: str | None = None  # what `name` stands for, which may have moved on since
    notes: tuple[str, ...] = ()
    guessed: bool = False  # the base may be the branch under review itself


def in_ci(env: Mapping[str, str]) -> bool:
    return any(env.get(name, "").lower() not in ("", "0", "false") for name in _CI_VARIABLES)


def named_base(git: Git, name: str, head: str, *, uncommitted: bool = False) -> Base:
    """Where `head` left `name`. With `uncommitted`, the change runs on to the working tree."""
    if git.resolve(name) is None and git.resolve(name, "tree") == git.empty_tree():
        return Base(name, None)
    tip = named_commit(git, name)
    fork = git.line("merge-base", tip, head)
    if not fork:
        raise _shallow_error(git, f"the merge base with '{name}'") or BruntError(
            f"'{name}' shares no history with {head[:12]}. Name a range within one history."
        )
    base = Base(short_name(name), fork, tip)
    upstream = _upstream(git, name)
    later = git.line("merge-base", head, tip, upstream) if upstream else fork
    if upstream is None or later == fork:
        return base
    stale = f"{base.name} is behind {short_name(upstream)}"
    if later == head and (in_ci(git.env) or not uncommitted):  # nothing would be left
        return replace(base, notes=(f"{stale}, which already has these commits.",))
    note = f"{stale}, so the change starts where it left {short_name(upstream)}, at {later[:12]}."
    return Base(base.name, later, git.resolve(upstream), (note,))


def default_base(git: Git, head: str) -> Base:
    """Where `head` left the branch that CI names, or else the default branch."""
    if in_ci(git.env):
        if commit := git.env.get("CI_MERGE_REQUEST_DIFF_BASE_SHA"):
            return named_base(git, commit, head)
        for name in filter(None, map(git.env.get, _TARGET_VARIABLES)):
            return named_base(git, branch_ref(git, name.removeprefix("refs/heads/")), head)
    ref, guessed = _default_ref(git, head)
    return replace(named_base(git, ref, head, uncommitted=True), guessed=guessed)


def require_a_change(listing: Listing, *, guessed: bool = False) -> None:
    """Refuses an empty change that brunt chose itself, because the choice may be wrong."""
    git = listing.head.git
    # What a CI job leaves in the working tree is not the change that it was started for.
    has_no_commits = listing.head_commit and listing.head_commit == listing.base.commit
    if in_ci(git.env) and (has_no_commits or not listing.deltas):
        raise BruntError(
            f"There is no committed change to review ({listing.label}), and in CI that is no "
            f"pass. {_HOW_TO_NAME_A_BASE}"
        )
    if guessed and not listing.deltas:
        raise _unsure(git, "the only candidate already holds this branch")


def branch_ref(git: Git, branch: str) -> str:
    """The full name of a branch, which no tag can shadow. The remote's version comes first."""
    refs = _branches(git)
    for ref in (*(f"{remote}/{branch}" for remote in _remotes(refs)), f"refs/heads/{branch}"):
        if ref in refs:
            return ref
    missing = f"the base branch '{one_line(branch, 60)}'"
    raise _shallow_error(git, missing) or BruntError(f"This clone lacks {missing}. Fetch it.")


def current_branch(git: Git, head: str) -> str | None:
    """The branch whose tip is `head`. A CI job has none checked out, but says which it builds."""
    if in_ci(git.env):
        for name in filter(None, map(git.env.get, _SOURCE_VARIABLES)):
            return name.removeprefix("refs/heads/")
    tips = [ref for ref, commit in _refs(git, "refs/heads").items() if commit == head]
    if len(tips) > 1:
        tips = [ref for ref in tips if ref == git.line("symbolic-ref", "-q", "HEAD")]
    return short_name(tips[0]) if tips else None


def named_commit(git: Git, name: str) -> str:
    if commit := git.resolve(name):
        _refuse_if_shadowed(git, re.split(r"[~^]|@\{", name)[0])
        return commit
    for other in (f"origin/{name}", *{"main": ["master"], "master": ["main"]}.get(name, [])):
        if git.resolve(other):
            raise BruntError(f"git knows no commit '{name}'. Did you mean '{other}'?")
    if name and os.path.lexists(git.root / name):
        raise BruntError(
            f"'{name}' is a path, not a commit. Use --scope {name} for its changes, or "
            f"`brunt audit {name}` for all of it."
        )
    raise _shallow_error(git, f"'{name}'") or BruntError(
        f"git knows no commit '{name}'. Check the name with `git branch -a`, or fetch it. "
        "To scan a first commit, use `brunt scan 'HEAD^!'`; to scan a folder, use --scope."
    )


def short_name(ref: str) -> str:
    return re.sub(r"^refs/(heads|remotes)/", "", ref)


def _refuse_if_shadowed(git: Git, name: str) -> None:
    """git takes a tag before a branch, and a local branch before a remote's, with no error."""
    if re.fullmatch(r"HEAD|@|refs/.*|[0-9a-f]{40,64}|", name):
        return
    meanings = [f"refs/{kind}{name}" for kind in ("", "tags/", "heads/", "remotes/")]
    found = {ref: commit for ref, commit in _refs(git, *meanings).items() if ref in meanings}
    taken = next((ref for ref in meanings if ref in found), None)
    if taken is None or taken == meanings[-1]:
        return
    remotes = {"origin", *git.line("remote").split()}
    poses_as_remote = name.startswith(tuple(f"{remote}/" for remote in remotes))
    poses_as_branch = name in _USUAL_NAMES and not taken.startswith("refs/heads/")
    if len(set(found.values())) > 1 or (len(found) == 1 and (poses_as_remote or poses_as_branch)):
        meant = meanings[3] if poses_as_remote else meanings[2]
        raise BruntError(
            f"'{name}' is ambiguous: git takes it for {taken}. "
            f"Give the full name of what you mean, such as {meant}."
        )


def _default_ref(git: Git, head: str) -> tuple[str, bool]:
    """The default branch's full name, and whether it is a guess."""
    refs, current = _branches(git), git.line("symbolic-ref", "-q", "HEAD")
    usual = [*_USUAL_NAMES, *git.line("config", "init.defaultBranch").split()]
    for remote in _remotes(refs):
        ref = git.line("symbolic-ref", "-q", f"{remote}/HEAD")
        if ref in refs:
            name = ref.removeprefix(f"{remote}/")
            if name in (*usual, *_DEVELOPMENT_NAMES):
                return ref, False
            # A clone's HEAD is whatever its source had checked out.
            is_under_review = current == f"refs/heads/{name}" or (
                not current and git.line("merge-base", ref, head) == head
            )
            if not is_under_review or _is_only_branch(git, remote, refs):
                return ref, True
            raise _unsure(git, f"{short_name(remote)}/HEAD is {name}, the branch under review")
        for name in usual:
            if f"{remote}/{name}" in refs:
                return f"{remote}/{name}", False
    fetched = (git.root / git.line("rev-parse", "--git-path", "FETCH_HEAD")).exists()
    is_copy = fetched or _is_shallow(git) or any(ref.startswith("refs/remotes/") for ref in refs)
    for name in usual:
        if (ref := f"refs/heads/{name}") in refs:
            return ref, is_copy and ref == current
    if list(refs) == [current] and not is_copy:
        return current, True
    raise _unsure(git, f"there is no {', '.join(_USUAL_NAMES)} or origin/HEAD")


def _is_only_branch(git: Git, remote: str, refs: Mapping[str, str]) -> bool:
    fetches_all = "*" in git.line("config", "--get-all", f"remote.{short_name(remote)}.fetch")
    names = {ref for ref in refs if ref.startswith(f"{remote}/")} - {f"{remote}/HEAD"}
    return fetches_all and len(names) == 1


def _upstream(git: Git, name: str) -> str | None:
    """The remote's branch of the same name, if `name` is a local branch."""
    branch, refs = name.removeprefix("refs/heads/"), _branches(git)
    if f"refs/heads/{branch}" not in refs:
        return None
    tracked = f"refs/remotes/{git.line('config', f'branch.{branch}.remote')}"
    remotes = (tracked, *_remotes(refs))
    return next((ref for remote in remotes if (ref := f"{remote}/{branch}") in refs), None)


def _remotes(refs: Mapping[str, str]) -> list[str]:
    """The project's own remotes, as prefixes of refs. Other remotes may be contributors' forks."""
    names = {ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")}
    chosen = names if len(names) == 1 else names & {"origin", "upstream"}
    return [f"refs/remotes/{name}" for name in sorted(chosen)]


def _branches(git: Git) -> dict[str, str]:
    return _refs(git, "refs/heads", "refs/remotes")


def _refs(git: Git, *prefixes: str) -> dict[str, str]:
    lines = git.line("for-each-ref", "--format=%(refname) %(objectname)", *prefixes).split("\n")
    return dict(line.split(" ") for line in lines if line)


def _is_shallow(git: Git) -> bool:
    return git.line("rev-parse", "--is-shallow-repository") == "true"


def _unsure(git: Git, why: str) -> BruntError:
    return _shallow_error(git, "the default branch") or BruntError(
        f"Cannot tell the default branch: {why}. {_HOW_TO_NAME_A_BASE}"
    )


def _shallow_error(git: Git, missing: str) -> BruntError | None:
    if not _is_shallow(git):
        return None
    remote = short_name(next(iter(_remotes(_branches(git))), "origin"))
    return BruntError(
        f"This is a shallow clone, and it lacks {missing}. Run "
        f"`git fetch --unshallow {remote} '+refs/heads/*:refs/remotes/{remote}/*'` "
        "(in GitHub Actions, set `fetch-depth: 0` on actions/checkout)."
    )
