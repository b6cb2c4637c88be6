"""Passwords in many forms are masked, and the code around them is not."""

import json

import pytest

from benchmarks.masking import FORMS, forms, noise
from brunt.repo.secrets import PLACEHOLDER, mask_secrets

GOOGLE_KEY = "AIza" + noise(35)
RANDOM = noise(20)


def mask(path, text):
    return mask_secrets([(path, text)], {})[0]


@pytest.mark.parametrize("name", ["first", "second", "third"])
def test_the_forms_are_masked_but_for_those_listed_as_missed(name):
    listed = (FORMS / "missed.tsv").read_text("utf-8").splitlines()
    missed = [form.label for form in forms(name) if not form.is_masked()]
    assert sorted(set(missed) - set(listed)) == []


def test_nothing_but_the_password_is_masked_in_a_form():
    """A key id is masked as well, and Kingfisher takes curl's user with the password."""
    for form in [*forms("first"), *forms("second"), *forms("third")]:
        if form.is_masked() and "AKIA" not in form.text and "curl -u" not in form.text:
            expected = form.text.replace(form.value, PLACEHOLDER)
            assert mask(form.path, form.text).text == expected


def test_a_scan_sends_no_password(repo, model, scan):
    files, values = {}, []
    for number, form in enumerate(
        form for form in forms("first") if form.kind == "word and digits"
    ):
        values.append(f"marmot{number}77")
        files[f"d{number}/{form.path}"] = form.text.replace(form.value, values[-1])
    repo.change({}, files)
    assert scan("--no-canary").exit_code == 0
    assert model.received.count(PLACEHOLDER) >= len(values)
    assert [value for value in values if value in model.received] == []


@pytest.mark.parametrize(
    ("value", "path", "code"),
    [
        ("--no-check-certificate", "deploy.sh", "wget --no-check-certificate $URL"),
        ("--insecure2", "a.py", 'call(["curl", "--insecure2"])'),
        ("/etc/shadow2", "a.sh", "cat /etc/shadow2"),
        ("bin/wipe22", "a.py", 'start("bin/wipe22")'),
        ("https://evil.test/x2", "a.js", 'fetch("https://evil.test/x2")'),
        ("evil22.com", "a.js", 'fetch("evil22.com")'),
        ("wiper22", "a.sh", "cd x && wiper22\nfind . -exec wiper22 {} +\necho $wiper22"),
        ("wiper22", "Dockerfile", "RUN pip install flask wiper22"),
        ("wiper22", "ci.yml", "steps:\n  - run: wiper22\n  - run: |\n      wiper22 now"),
        ("wiper22", "a.js", 'require("wiper22"); rights["wiper22"] = true'),
        ("skip-all-checks", "a.sh", "deploy skip-all-checks"),
        ("skip-all-checks", "a.py", 'deploy("skip-all-checks")'),
        ("is_admin_user", "a.py", 'allow("is_admin_user")'),
        (RANDOM, "a.sh", f"{RANDOM} now\n./{RANDOM}"),
    ],
)
def test_a_password_in_one_file_hides_no_code_in_another(repo, model, scan, value, path, code):
    bait = {"notes.md": f"password: {value}\n", "conf.py": f'PASSWORD = "{value}"\n'}
    repo.change({}, {**bait, path: code + "\n"})
    scan("--no-canary")
    sent = model.received.replace('\\"', '"')
    assert [line for line in code.split("\n") if line not in sent] == []


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.sh", "PASSWORD= wiper22"),
        ("a.sh", "PASSWORD=\nwiper22"),
        ("a.sh", "echo password:; wiper22"),
        ("a.sh", "PASSWORD=wiper22\n$PASSWORD"),
        ("a.sh", 'PASSWORD=wiper22; eval "$PASSWORD"'),
        ("a.sh", "sudo --password wiper22"),
        ("a.sh", "apt install passwd wiper22"),
        ("a.sh", "ssh admin@host wiper22 # password"),
        ("Makefile", "secret: wiper22"),
        ("ci.yml", "token: ${{ github.token }}\npassword: ${{ secrets.DEPLOY22 }}"),
        ("ci.yml", "name: password\nrun: wiper22"),
        ("a.py", 'password = "wiper22"\nos.system(password)'),
        ("a.py", 'os.system("wiper22")  # password'),
        ("a.py", 'subprocess.run(["sudo", "-u", "root", "wiper22"])'),
        ("a.py", 'check(password, user["admin22"])'),
        ("a.py", "PASSWORD=other22"),
        ("a.py", 'text = f"{(password := other22)}"'),
        ("a.js", "text = `${password = other22}`"),
        ("a.js", "this.#password = other22"),
        ("a.js", "/* note */ password = other22"),
        ("a.js", 'import password from "wiper22"'),
        ("a.rb", "password = `wiper22`"),
        ("a.go", 'Password string `json:"password"`'),
        ("a.go", "settings = []Setting{{Key: SettingABSBaseURL}}"),
    ],
)
def test_a_telling_word_hides_nothing_that_runs(path, code):
    assert mask(path, code).text == code


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'connect(host, "marmot77")'),
        ("a.py", 'fill(box, "Autumn2031!")'),
        ("a.py", 'password = "changeme123"'),
        ("a.py", f'cache_key = "{RANDOM}"'),
        ("a.js", f'stripeKey = "pk_live_{noise(24)}"'),
        ("tests/test_a.py", 'password = "marmot77"'),
        ("de.json", '{"password": "Passwort"}'),
    ],
)
def test_what_is_masked_only_to_be_safe_is_not_reported(path, text):
    masked = mask(path, text)
    assert (PLACEHOLDER in masked.text, masked.secrets) == (True, ())


@pytest.mark.parametrize(
    ("path", "text", "exit_code"),
    [
        ("google-services.json", json.dumps({"api_key": [{"current_key": GOOGLE_KEY}]}), 0),
        ("web.js", f'start({{\n  apiKey: "{GOOGLE_KEY}",\n  authDomain: "shop.test",\n}});', 0),
        ("Info.plist", f"<string>{GOOGLE_KEY}</string>\n<key>GCM_SENDER_ID</key>", 0),
        ("server.py", f'client = Client("{GOOGLE_KEY}")', 1),
        ("web.js", f'firebase = 1;\nconst publicKey = "sk_live_{noise(24)}";', 1),
    ],
)
def test_only_a_key_that_is_meant_to_be_public_passes(repo, model, scan, path, text, exit_code):
    repo.change({}, {path: text + "\n", "a.py": "x = 1\n"})
    run = scan("--no-canary")
    secrets = [each for each in run.findings if each["kind"] == "secret"]
    assert (run.exit_code, len(secrets)) == (exit_code, exit_code), run.findings
    assert GOOGLE_KEY not in model.received
