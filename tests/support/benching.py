"""Cases in a real repository, and runs of made-up reviewers whose hit rates are known."""

import json

from brunt.bench.records import (
    BenchCase,
    BenchRun,
    KnownBug,
    RunManifest,
    StoredFinding,
    StoredScan,
    StoredVariant,
)

BUG_LINE, SAFE_LINE = 2, 9


def source(name):
    filler = "".join(f"    a += {n}\n" for n in range(6))
    return f"def {name}(a):\n    a = a.faulty_{name}()\n{filler}    return a.harmless()\n"


def write_cases(repo, buggy=1, clean=0):
    """Each case is a commit that adds a file. Those with a bug have it at `faulty_bug...`."""
    repo.commit({"README.md": "Hello\n"})
    names = [f"bug{n}" for n in range(buggy)] + [f"clean{n}" for n in range(clean)]
    lines = []
    for age, name in enumerate(names, -len(names) + 1):
        repo.commit({f"{name}.py": source(name)})
        bug = {"path": f"{name}.py", "lines": [BUG_LINE, BUG_LINE], "summary": f"Wrong {name}"}
        case = {"id": name, "repo": "repo", "base": f"HEAD~{1 - age}", "head": f"HEAD~{-age}"}
        lines.append(json.dumps(case | {"bugs": [bug] if name.startswith("bug") else []}))
    path = repo.path.parent / "cases.jsonl"
    path.write_text("\n".join(lines) + "\n")
    return path


def found(line, **fields):
    known = {"path": "a.py", "vector": "correctness", "kind": "logic", "severity": "high"}
    known |= {"title": "Wrong", "fingerprint": f"at{line}", "end_line": line, "severe": True}
    return StoredFinding(line=line, **known | fields)


def case(name, *lines, labelled=True):
    bugs = tuple(KnownBug(path="a.py", lines=(line, line)) for line in lines)
    return BenchCase(id=name, repo=".", base=f"{name}^", head=name, bugs=bugs if labelled else None)


def made_up_run(cases, repeats, **reviewers):
    """A reviewer takes a case and a repeat, and gives the lines it flags, or fields of a Scan."""
    scans = []
    for name, reviewer in reviewers.items():
        for each in cases:
            for repeat in range(1, repeats + 1):
                answer = reviewer(each, repeat)
                fields = answer if isinstance(answer, dict) else {"found": map(found, answer)}
                slot = {"variant": name, "case": each.id, "repeat": repeat, "files_reviewed": 1}
                scans.append(
                    StoredScan(attempt=len(scans), **slot, **{"outcome": "complete"} | fields)
                )
    variants = [
        StoredVariant(name=name, overrides={}, setup={"provider": "openai", "model": name})
        for name in reviewers
    ]
    manifest = RunManifest(
        label="made up",
        started_at="2027-01-01T00:00:00+00:00",
        repeats=repeats,
        max_cost=10,
        variants=variants,
        cases=cases,
    )
    return BenchRun(id="20270101-000000-01", manifest=manifest, attempts=scans)


def store_run(store, run):
    store.save(run.id, run.manifest)
    lines = (f"{scan.model_dump_json()}\n" for scan in run.attempts)
    (store.folder(run.id) / "scans.jsonl").write_text("".join(lines), "utf-8")
