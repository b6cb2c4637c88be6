"""The project's own dependencies are used, and its own code comes from the copy."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.proof_projects import CARGO
from tests.support.proving import BASE, HEAD, TOTAL_TEST, proof_of, state_of, unit_test
from tests.support.repo import Repo

pytestmark = pytest.mark.real

SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
NAMED = '[project]\nname = "shop"\nversion = "1"\n'
# Where the package lies, how it is built, and the finder module that its install must use.
INSTALLS = {
    "pth, src": ("src/shop", SETUPTOOLS + NAMED, None),
    "pth, odd folder": (
        "code/shop",
        HATCH + NAMED + '[tool.hatch.build]\npackages = ["code/shop"]\n',
        None,
    ),
    "setuptools finder": (
        "code",
        SETUPTOOLS + NAMED + '[tool.setuptools]\npackages = ["shop"]\npackage-dir.shop = "code"\n',
        "__editable__*finder.py",
    ),
    "editables finder": (
        "code/shop",
        HATCH + NAMED + '[tool.hatch.build]\npackages = ["code/shop"]\ndev-mode-exact = true\n',
        "_*shop.py",
    ),
}


@pytest.mark.parametrize("install", INSTALLS)
def test_the_copy_is_imported_though_the_project_is_installed_editable(
    repo, author, verify, make_venv, install
):
    folder, manifest, finder = INSTALLS[install]
    source = f"{folder}/__init__.py"
    repo.change({source: BASE, "pyproject.toml": manifest}, {source: HEAD})
    venv = make_venv(repo.path / ".venv", "-e", repo.path)
    assert finder is None or list(venv.glob(f"lib/*/site-packages/{finder}"))
    # Were the checkout imported, no test could pass on the base, nor load at all.
    repo.write({source: "raise SystemError('this is the checkout')\n"})
    plain = subprocess.run([venv / "bin/python", "-Bc", "import shop"], capture_output=True)
    assert b"this is the checkout" in plain.stderr
    author.finds("+ count", TOTAL_TEST)
    before = state_of(repo.path)

    proofs = [proof_of(verify()), proof_of(verify("--unsafe-no-sandbox"))]

    assert [proof["level"] for proof in proofs] == [4, 4], proofs
    assert state_of(repo.path) == before


def test_an_active_virtualenv_gives_dependencies_but_not_its_release_of_the_project(
    repo, author, verify, make_venv, monkeypatch
):
    source, needs = "src/shop/__init__.py", "import dependency\nfrom . import _version\n"
    repo.change({source: needs + BASE}, {source: needs + HEAD})
    repo.write({"src/shop/_version.py": ""})
    venv = make_venv(Path.home() / "environments" / "shop")
    site = Repo(next(venv.glob("lib/*/site-packages")))
    site.write({"dependency.py": "", "shop/__init__.py": BASE})
    monkeypatch.setenv("VIRTUAL_ENV", str(venv))
    author.finds("+ count", TOTAL_TEST)

    assert proof_of(verify())["level"] == 4


def test_a_module_that_only_the_checkout_has_is_not_imported(repo, author, verify, make_venv):
    repo.change({"shop.py": BASE}, {"shop.py": HEAD})
    repo.write({"stray.py": ""})
    site = next(make_venv(repo.path / ".venv").glob("lib/*/site-packages"))
    (site / "shop.pth").write_text(str(repo.path))
    author.finds("+ count", unit_test("assert shop.total([], 0)", "import shop, stray"))

    assert "No module named 'stray'" in proof_of(verify("--unsafe-no-sandbox"))["reason"]


@pytest.mark.parametrize("flags", [[], ["--unsafe-no-sandbox"]])
def test_a_linked_workspace_package_comes_from_the_copy(repo, author, verify, flags):
    source = "packages/sums/index.js"
    code = 'const { one } = require("dependency");\nexports.total = (a, b) => one * a %s b;\n'
    manifests = {
        "package.json": json.dumps({"workspaces": ["packages/*"]}),
        "packages/sums/package.json": json.dumps({"name": "@shop/sums", "version": "1.0.0"}),
    }
    repo.change({source: code % "*", **manifests}, {source: code % "+"})
    subprocess.run(["npm", "install", "--offline", "--no-audit"], cwd=repo.path, check=True)
    assert (repo.path / "node_modules/@shop/sums").is_symlink()
    repo.write({"node_modules/dependency/index.js": "exports.one = 1;", source: "throw 0;"})
    author.finds(
        "a + b",
        'const assert = require("node:assert");\n'
        'require("node:test")("it", () => assert.equal(require("@shop/sums").total(2, 3), 6));\n',
    )

    proof = proof_of(verify(*flags))

    assert proof["level"] == 4, proof["reason"]


def test_a_binary_in_a_cargo_workspace_builds_with_crates_from_the_cache(
    repo, author, verify, tmp_path
):
    crate = Repo.create(tmp_path / "one")
    manifest = CARGO.others["Cargo.toml"]
    crate.commit(
        {"Cargo.toml": manifest.replace("shop", "one"), "src/lib.rs": "pub const N: i32 = 1;"}
    )
    code = (
        "#![deny(warnings, rust_2018_idioms)]\nfn total(a: i32, b: i32) -> i32 {\n"
        '    one::N * a %s b\n}\nfn main() { println!("{}", total(1, 2)); }\n'
    )
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["app"]\nresolver = "2"\n',
        "app/Cargo.toml": f'{manifest}[dependencies]\none.git = "{crate.path.as_uri()}"\n',
        "app/src/main.rs": code % "*",
    }
    repo.change(files, {"app/src/main.rs": code % "+"})
    subprocess.run(["cargo", "fetch", "-q"], cwd=repo.path, check=True)
    cache = Path(os.environ["HOME"], ".cargo")
    before = state_of(cache)
    test = "mod tests {\n use super::*;\n #[test]\n fn it() { assert_eq!(total(2, 3), 6); }\n}\n"
    author.finds("a + b", test)

    proof = proof_of(verify())

    assert proof["level"] == 4, proof["reason"]
    assert state_of(cache) == before
