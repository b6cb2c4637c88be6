"""What the sandboxes are told. tests/real/proof/test_sandbox.py shows what bubblewrap then does."""

from pathlib import Path

from brunt.proof.sandbox import Sandbox, View


def test_a_checkout_inside_a_system_folder_is_hidden_but_for_its_toolchain(tmp_path):
    checkout = tmp_path / "app"
    (checkout / "venv").mkdir(parents=True)
    view = View(readable=[checkout / "venv", tmp_path], private=[checkout])

    command = " ".join(Sandbox("bubblewrap", "bwrap").wrap(["true"], view))

    steps = [f"--ro-bind {tmp_path} ", f"--tmpfs {checkout} ", f"--ro-bind {checkout}/venv "]
    assert sorted(steps, key=command.index) == steps


def test_the_home_folder_is_never_taken_for_a_toolchain():
    view = View(readable=[Path.home()], private=[Path.home()])

    assert str(Path.home()) not in Sandbox("bubblewrap", "bwrap").wrap(["true"], view)


def test_a_path_cannot_add_a_rule_to_the_macos_profile(tmp_path):
    folder = tmp_path / '"))(allow network*)'
    folder.mkdir()

    *options, profile, _ = Sandbox("sandbox-exec", "x").wrap(["true"], View(writable=[folder]))

    assert ("(deny default)" in profile, "network" in profile) == (True, False)
    assert any(option.endswith(f"={folder.resolve()}") for option in options)
