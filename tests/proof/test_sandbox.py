"""What the sandboxes are told. tests/real/proof/test_isolation.py shows what bubblewrap does."""

from pathlib import Path

from brunt.proof.sandbox import SandboxAccess, bubblewrap_command, seatbelt_command


def test_a_checkout_inside_a_system_folder_is_hidden_but_for_its_toolchain(tmp_path):
    checkout = tmp_path / "app"
    (checkout / "venv").mkdir(parents=True)
    access = SandboxAccess(readable=[checkout / "venv", tmp_path], hidden=[checkout])

    command = " ".join(bubblewrap_command("bwrap", access))

    steps = [f"--ro-bind {tmp_path} ", f"--tmpfs {checkout} ", f"--ro-bind {checkout}/venv "]
    assert sorted(steps, key=command.index) == steps


def test_the_home_folder_is_never_taken_for_a_toolchain():
    access = SandboxAccess(readable=[Path.home()], hidden=[Path.home()])

    assert str(Path.home()) not in bubblewrap_command("bwrap", access)


def test_a_path_cannot_add_a_rule_to_the_macos_profile(tmp_path):
    folder = tmp_path / '"))(allow network*)'
    folder.mkdir()

    *options, profile = seatbelt_command(SandboxAccess(writable=[folder]))

    assert ("(deny default)" in profile, "network" in profile) == (True, False)
    assert any(option.endswith(f"={folder.resolve()}") for option in options)
