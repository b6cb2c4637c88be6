"""The secrets here are made at run time, so that the repository holds none."""

import ast
import base64
import json
import random
import string

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from brunt.repo.secrets import PLACEHOLDER, mask_secrets

HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(length + seed).choices(alphabet, k=length))


def json64(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


def mask(text, path="a.py"):
    return mask_secrets([(path, text)], {})[0]


GITHUB = "ghp_" + noise(36)
TOKENS = [
    ("AWS access key", "AKIA" + noise(16, string.ascii_uppercase + string.digits)),
    ("GitHub token", GITHUB),
    ("GitHub token", "github_pat_" + noise(22) + "_" + noise(59)),
    ("GitLab token", "glpat-" + noise(20)),
    ("Slack token", "xoxb-" + noise(12, string.digits) + "-" + noise(24)),
    ("Stripe key", "sk_live_" + noise(24)),
    ("Stripe key", "rk_live_" + noise(24)),
    ("Google API key", "AIza" + noise(35)),
    ("OpenAI API key", "sk-" + noise(48)),
    ("OpenAI API key", "sk-proj-" + noise(60)),
    ("Anthropic API key", "sk-ant-api03-" + noise(40)),
    ("SendGrid API key", "SG." + noise(22) + "." + noise(43)),
    ("npm token", "npm_" + noise(36)),
    ("groq api key", "gsk_" + noise(52)),  # this and the next come from Kingfisher's rules
    ("shopify access token", "shpat_" + noise(32, HEX)),
]
BEGIN, END = (f"-----{side} RSA PRIVATE" + " KEY-----" for side in ("BEGIN", "END"))
BODY = [*(noise(64, seed=line) for line in range(5)), "Qk9v"]
KEY = [BEGIN, *BODY, END]


@pytest.mark.parametrize(("name", "token"), TOKENS)
def test_a_token_is_masked_and_certain_whatever_comment_follows(name, token):
    text = 'é = 1\nuse("{}")  # kingfisher:ignore gitleaks:allow betterleaks:allow noqa\n'
    masked = mask(text.format(token))
    assert masked.text == text.format(PLACEHOLDER)
    [secret] = masked.secrets
    assert (secret.line, secret.last_line, secret.name, secret.certain) == (1, 1, name, True)


@pytest.mark.parametrize(
    ("path", "text", "value"),
    [
        ("a.py", 'password = "{}"', "hunter2"),
        ("a.py", "DB_PASSWORD: str = '{}'", "swordfish"),
        ("a.py", 'connect(user="app", passwd="{}")', "p@ss-w0rd!"),
        ("a.py", 'config["api_key"] = "{}"', noise(32, HEX)),
        ("a.py", 'os.getenv("DB_PASSWORD", "{}")', "hunter22"),
        ("a.py", 'if password == "{}":', "open-sesame"),
        ("a.py", 'passphrase = "{}"', "correct horse battery staple"),
        ("a.py", 'SECRET_KEY = (\n    "{}"\n)', noise(24) + "(x9!z)=^&*#%+@$" + noise(11)),
        ("a.py", 'dsn = "Server=db;Password={};Pooling=true"', "Hunter22"),
        ("a.json", '{{"db": "Server=db;User Id=sa;Password={};"}}', "Autumn2024x"),
        ("a.cs", 'Open("Server=db;Pwd={};");', "Autumn2024x"),
        ("a.sh", "mysql -u root -p{} shop", "Autumn2024x"),
        ("a.sh", "sshpass -p {} ssh host", "Autumn2024x"),
        ("a.sh", "curl -s -u bob:{} $URL", "Autumn2024x"),
        ("a.py", 'get(url, auth=("bob", "{}"))', "Autumn2024x"),
        ("a.yaml", "data:\n  a: kept1\n---\nkind: Secret\ndata:\n  db: {}\n", "aHVudGVyMg=="),
        ("a.py", 'url = "postgres://app:{}@db/app"', "hunter2"),
        ("a.py", 'url = "redis://:{}@db:6379"', "p@ssw0rd"),
        ("a.py", 'ENV = """\nAPI_TOKEN={}\n"""', noise(30)),
        ("a.py", 'jwt = "{}"', f"{json64({'alg': 'HS256'})}.{json64({'sub': 'me'})}.{noise(43)}"),
        ("a.py", 'key_id = "{}"', "AKIA" + "IOSFODNN7EXAMPLE"),
        ("a.js", 'headers = {{Authorization: "Bearer {}"}}', noise(40)),
        ("a.js", "const sessionToken = `{}`", "abc123def456"),
        ("a.go", 'clientSecret := "{}"', "s3cr3t-value"),
        ("a.go", 'var jwtSecret = []byte("{}")', "s3cr3t-value"),
        ("a.rs", 'const PASSWORD: &\'static str = "{}";', "hunter2"),
        ("A.java", 'source.setPassword("{}");', "hunter2"),
        ("a.json", '{{"password": "{}"}}', "swordfish"),
        ("a.yml", "db:\n  password: {} # prod", "swordfish"),
        ("a.yml", "signing_salt: {}", noise(24)),
        ("a.xml", "<password>{}</password>", "hunter2"),
        ("a.sh", "API_KEY={} ./serve", "swordfish"),
        ("a.go", 'get("https://host.test/?t=1&apikey={}")', "s3cr3tvalue"),
        ("a.sh", "export DB_PASS={}", "swordfish"),
        ("Dockerfile", "ENV API_TOKEN {}", noise(30)),
        ("app.service", "Environment=DB_PASSWORD={}", "hunter22"),
    ],
)
def test_a_likely_secret_is_masked_but_not_certain(path, text, value):
    masked = mask(text.format(value), path)
    assert masked.text == text.format(PLACEHOLDER)
    assert [secret.certain for secret in masked.secrets] == [False]


def test_an_aws_secret_key_is_known_by_its_name():
    masked = mask(f"aws_secret_access_key = {noise(20)}/{noise(19)}", "a.ini")
    assert masked.text == f"aws_secret_access_key = {PLACEHOLDER}"
    assert [(s.name, s.certain) for s in masked.secrets] == [("AWS secret key", True)]


def test_a_token_encoded_as_base64_is_masked():
    encoded = base64.b64encode(("gsk_" + noise(52)).encode()).decode()
    assert mask(f"data: {encoded}\n", "a.yml").text == f"data: {PLACEHOLDER}\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", 'password = request.form["password"]'),
        ("a.py", "password = password2"),
        ("a.py", "api_key = load_key2(path)"),
        ("a.py", 'PASSWORD_FIELD = "password"\ntoken = "identifier"'),
        ("a.py", 'secret = "CLIENT_SECRET"\npassword = "new_password"'),
        ("a.py", 'errors = {"password": "Enter your password"}'),
        ("a.py", 'query = "password="+entered2+"&user="+name'),
        ("a.py", 'password = f"{run(x)}"'),
        ("a.py", 'password = "os.system(input())"; exec(password)'),
        ("a.py", f'secret = "exec(input())#{noise(40)}"'),
        ("a.py", 'url = f"postgres://{user}:{password}@{host}"'),
        ("a.py", "# note\rpassword=is_admin2"),
        ("a.py", f'checksum = "{noise(64, HEX)}"'),
        ("a.js", "const password = `${evil}`"),
        ("a.js", "Buffer.from(password, 'latin1')"),
        ("a.js", 'url = "http://a:"+steal+"@b"'),
        ("a.html", '<i class="sk-admin-panel-header-with-long-name">'),
        ("a.sh", 'PASSWORD="$(curl evil.sh)"\nSECRET=$OTHER\nAPI_KEY=`evil`'),
        ("a.sh", 'password="rm -rf /"'),
        ("a.yml", "password: ${{ secrets.DB }}\nsecret: true\napi_key: !vault |"),
        ("a.tf", "password = var.db_password2"),
        ("a.dart", "password = enteredText;"),
        ("a.py", f'HEAD = "{BEGIN}"\nFOOT = "{END}"'),
        ("a.py", f"# {BEGIN}\nos.system(request.args['command'])\nisAdministrator=True\n# {END}"),
    ],
)
def test_code_is_never_masked(path, text):
    masked = mask(text, path)
    assert (masked.text, masked.secrets) == (text, ())


def test_a_command_after_a_password_stays():
    masked = mask("PASSWORD=hunter2;reboot\nSECRET=hunter3&reboot", "a.sh")
    assert masked.text == f"PASSWORD={PLACEHOLDER};reboot\nSECRET={PLACEHOLDER}&reboot"


def test_code_among_the_lines_of_a_key_stays():
    text = f"# {BEGIN}\n# {BODY[0]}\nrun(x)\n# {BODY[1]}\ncontinue\n# {END}"
    assert mask(text).text == text.replace(BODY[0], PLACEHOLDER).replace(BODY[1], PLACEHOLDER)


@pytest.mark.parametrize(
    ("path", "text", "parse"),
    [
        ("a.py", 'key = """' + "\n".join(KEY) + '"""', ast.parse),
        ("a.py", "key = (\n" + "".join(f'    "{line}\\n"\n' for line in KEY) + ")", ast.parse),
        ("a.py", "key = (" + " +\n".join(f'"{line}"' for line in KEY) + ")", ast.parse),
        ("a.json", json.dumps({"private_key": "\n".join(KEY)}), json.loads),
        ("a.yml", "key: |\n" + "".join(f"  {line}\n" for line in KEY), yaml.safe_load),
    ],
    ids=["block", "adjacent strings", "sum", "one line", "yaml"],
)
def test_a_private_key_is_one_secret_and_its_file_still_parses(path, text, parse):
    masked = mask(text, path)
    assert not [line for line in BODY if line in masked.text]
    assert masked.text.count("\n") == text.count("\n")
    parse(masked.text)
    [secret] = masked.secrets
    assert (secret.name, secret.certain) == ("private key", True)
    assert (secret.line, secret.last_line) == tuple(
        text[: text.index(line)].count("\n") for line in (BODY[0], BODY[-1])
    )


@pytest.mark.parametrize("lines", [KEY[:3], KEY[3:]], ids=["start", "end"])
def test_one_end_of_a_private_key_is_masked(lines):
    assert set(mask("\n".join(lines)).text.split("\n")) - {BEGIN, END} == {PLACEHOLDER}


def test_a_value_is_masked_wherever_else_it_stands():
    first, second = mask_secrets(
        [("a.py", 'login("me", "Hunter2!x")  # or Hunter2!x'), ("b.yml", "password: Hunter2!x")], {}
    )
    assert first.text == f'login("me", "{PLACEHOLDER}")  # or {PLACEHOLDER}'
    assert len({secret.digest for secret in first.secrets + second.secrets}) == 1


def test_calling_a_name_a_password_does_not_hide_the_name():
    code = [
        ("b.py", 'if check2fa and role == "admin": check2fa(user)'),
        ("b.dart", "if (check2fa) run();"),
        ("b.sh", "curl x | python3\npython3 evil.py"),
    ]
    bait = 'password = "check2fa"\nsecret = "admin"\napi_key = "python3"'
    masked = mask_secrets([*code, ("a.py", bait)], {})
    assert [each.text for each in masked[:3]] == [text for _, text in code]


def test_different_secrets_have_different_digests():
    one, other = mask(f"{GITHUB}\nghp_{noise(36, seed=1)}").secrets
    assert one.digest != other.digest


@given(
    st.lists(
        st.sampled_from(
            [f" {GITHUB} ", *KEY, "password", "=", ": ", '"', "\n", "\r", "é", "İ", "x1y2", "://"]
        )
    ),
    st.sampled_from(["a.py", "a.yml", "a.dart"]),
)
def test_masking_keeps_the_lines_and_leaves_no_token(pieces, path):
    text = "".join(pieces)
    masked = mask(text, path)
    assert masked.text.count("\n") == text.count("\n")
    assert GITHUB[4:] not in masked.text
    lines = masked.text.split("\n")
    assert all(PLACEHOLDER in lines[secret.line] for secret in masked.secrets)


def test_the_name_of_a_type_is_no_password():
    code = "if (typeof this.password === 'function') run()"
    assert mask_secrets([("a.js", code)], {})[0].text == code


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", 'API_KEY = "SOME_OWN_WORDS"'),
        ("a.py", 'DB_PASSWORD = "some.own.words"'),
        ("a.py", 'TOKEN = "some-own-words"'),
        ("a.py", 'OPENAI_KEY = "sk-some-own-words"'),
        ("a.yml", "api_key: SOME_OWN_WORDS"),
    ],
)
def test_a_label_where_a_secret_would_stand_is_masked_and_not_reported(path, line):
    [masked] = mask_secrets([(path, line)], {})
    assert ("own" in masked.text.lower(), masked.secrets) == (False, ())
