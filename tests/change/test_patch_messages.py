def test_an_empty_patch_points_to_the_staged_work(brunt, repo):
    repo.commit({"a.py": "x = 1\n"})
    run = brunt("scan", "--patch", "-", "--provider", "rules", stdin="")
    assert run.exit_code == 2
    assert run.stderr.endswith("for that, use --staged.\n")
