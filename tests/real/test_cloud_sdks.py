"""brunt's requests beside those of the vendors' SDKs, and logins through the clouds' libraries."""

import json
import os
import subprocess
import threading
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from brunt.providers.base import ProviderOptions
from brunt.providers.choose import create_provider
from tests.support.clouds import KEY, place, with_key
from tests.support.processes import write_program
from tests.support.scanning import COMMAND, Model
from tests.support.scripted_api import ScriptedApi, attempt, error
from tests.support.tools import require_loopback_only

pytestmark = pytest.mark.real

AWS_KEYS = {
    "AWS_ACCESS_KEY_ID": "MADEUPACCESSKEY",
    "AWS_SECRET_ACCESS_KEY": "made-up-secret-key",
    "AWS_SESSION_TOKEN": KEY,
}
NOT_ABOUT_THE_REQUEST = ("x-stainless", "user-agent", "accept", "content-length", "traceparent")


@pytest.fixture(autouse=True)
def use(monkeypatch, clean_environment):
    def use(env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)

    require_loopback_only()
    use(  # no library may look for a metadata server
        {
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_GCE_CHECK": "true",
            "AZURE_TOKEN_CREDENTIALS": "AzureCliCredential",
        }
    )
    return use


@pytest.fixture
def log_in(use, tmp_path, monkeypatch):
    """Gives a cloud's library a made-up login. Returns a function that counts fetched tokens."""
    fetched = tmp_path / "fetched"
    fetched.touch()
    lifetime = {}

    class GoogleTokens(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            fetched.write_text(fetched.read_text() + "\n")
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": KEY, **lifetime}).encode())

    def log_in(name, seconds=3600):
        lifetime["expires_in"] = seconds
        if name == "bedrock":
            use(AWS_KEYS)
        elif name == "vertex":
            import trustme

            account = {
                "type": "service_account",
                "client_email": "review@example.com",
                "private_key": trustme.CA(key_type=trustme.KeyType.RSA)
                .private_key_pem.bytes()
                .decode(),
                "token_uri": f"http://127.0.0.1:{server.server_port}",
            }
            (tmp_path / "account.json").write_text(json.dumps(account))
            use({"GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "account.json")})
        else:
            token = {"accessToken": KEY, "expires_on": int(datetime.now().timestamp()) + seconds}
            write_program(tmp_path / "az", f"echo >> {fetched}; echo '{json.dumps(token)}'")
            monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
        return lambda: fetched.read_text().count("\n")

    with HTTPServer(("127.0.0.1", 0), GoogleTokens) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield log_in
        server.shutdown()


def both_requests(name, api, client, **options):
    """What brunt sends, and what the SDK sends when it is given the same content."""
    import anthropic
    import openai

    attempt(create_provider(name, ProviderOptions(dict(os.environ), "m-1")))
    [ours] = api.seen
    body = {key: value for key, value in ours.body.items() if key != "anthropic_version"}
    known = {key: body.pop(key) for key in ("messages", "stream", "max_tokens") if key in body}
    sdk = (getattr(anthropic, client, None) or getattr(openai, client))(max_retries=0, **options)
    calls = sdk.chat.completions if "OpenAI" in client else sdk.messages
    with pytest.raises((anthropic.APIStatusError, openai.APIStatusError)):
        calls.create(model="m-1", **known, extra_body={k: body[k] for k in body.keys() - {"model"}})
    for seen in api.seen:
        seen.headers = {
            k: v for k, v in seen.headers.items() if not k.startswith(NOT_ABOUT_THE_REQUEST)
        }
    return api.seen


@pytest.fixture
def api():
    with ScriptedApi(error(401, f"no {KEY}")) as running:
        yield running


@pytest.mark.parametrize(
    ("name", "client", "more"),
    [
        ("anthropic", "Anthropic", {"ANTHROPIC_CUSTOM_HEADERS": "A: b\n\nX-Url:c://d "}),
        ("anthropic", "Anthropic", {"ANTHROPIC_CUSTOM_HEADERS": "Authorization: Other x"}),
        ("openai", "OpenAI", {"OPENAI_ORG_ID": "org-1", "OPENAI_PROJECT_ID": "proj-1"}),
        ("openai", "OpenAI", {"OPENAI_CUSTOM_HEADERS": "A: b\nC: d"}),
        ("vertex", "AnthropicVertex", {}),
        ("foundry", "AnthropicFoundry", {"ANTHROPIC_CUSTOM_HEADERS": "A: b"}),
        ("azure", "AzureOpenAI", {"OPENAI_API_VERSION": "2024-10-21"}),
        ("azure", "AzureOpenAI", {"OPENAI_API_VERSION": "v", "AZURE_OPENAI_AD_TOKEN": "t"}),
    ],
)
def test_the_same_variables_give_the_sdks_request(name, client, more, api, use):
    use(with_key(name, api.url) | more)
    ours, theirs = both_requests(name, api, client)
    assert ours == theirs


@pytest.mark.parametrize(
    ("name", "client"),
    [("vertex", "AnthropicVertex"), ("foundry", "AnthropicFoundry"), ("azure", "AzureOpenAI")],
)
def test_a_login_gives_the_sdks_request(name, client, api, use, log_in):
    use(place(name, api.url) | {"OPENAI_API_VERSION": "2024-10-21"})
    log_in(name)
    options = {} if name == "vertex" else {"azure_ad_token_provider": lambda: KEY}
    ours, theirs = both_requests(name, api, client, **options)
    assert ours == theirs


def test_azure_without_a_version_gets_the_plain_sdks_request(api, use):
    use(place("azure", api.url) | {"AZURE_OPENAI_AD_TOKEN": KEY})
    ours, theirs = both_requests(
        "azure", api, "OpenAI", base_url=f"{api.url}/openai/v1", api_key=KEY
    )
    assert ours == theirs


def test_bedrock_gets_the_plain_sdks_request_with_the_headers_that_aws_documents(api, use):
    use(with_key("bedrock", api.url))
    headers = {"x-api-key": KEY, "anthropic-version": "2023-06-01"}
    ours, theirs = both_requests(
        "bedrock", api, "Anthropic", base_url=f"{api.url}/anthropic", default_headers=headers
    )
    assert ours == theirs


def test_bedrocks_signature_is_the_sdks(api, use, log_in, monkeypatch):
    from anthropic._cloud_clients.aws._auth import get_auth_headers

    monkeypatch.setattr("botocore.auth.get_current_datetime", lambda: datetime(2027, 1, 1))
    use(place("bedrock", api.url))
    log_in("bedrock")
    attempt(create_provider("bedrock", ProviderOptions(dict(os.environ))))
    [seen] = api.seen
    theirs = get_auth_headers(
        method="POST",
        url=api.url + seen.path,
        headers={name: seen.headers[name] for name in ("content-type", "anthropic-version")},
        data=json.dumps(seen.body, ensure_ascii=False).encode(),
        region="us-east-1",
        service_name="bedrock",
        **dict.fromkeys(("aws_access_key", "aws_secret_key", "aws_session_token", "profile")),
    )
    assert "/us-east-1/bedrock/aws4_request" in theirs["Authorization"]
    assert seen.headers.items() >= {k.lower(): v for k, v in theirs.items()}.items()


@pytest.mark.parametrize(
    ("region", "resource"), [("global", "a"), ("us", "b"), ("eu", "c"), ("asia-east1", "d")]
)
def test_the_default_addresses_are_the_sdks(region, resource, use):
    import anthropic

    use({"CLOUD_ML_REGION": region, "AWS_REGION": region, "ANTHROPIC_VERTEX_PROJECT_ID": "p"})
    use({"ANTHROPIC_FOUNDRY_RESOURCE": resource, "ANTHROPIC_FOUNDRY_API_KEY": KEY})
    for name in ("vertex", "foundry", "bedrock"):
        ours = create_provider(name, ProviderOptions(dict(os.environ), "m")).endpoint.url
        assert ours.startswith(str(getattr(anthropic, f"Anthropic{name.title()}")().base_url))


@pytest.fixture
def run(repo):
    repo.change({}, {"app.py": "import os\nos.system(input())\n"})

    def run(*args):
        done = subprocess.run([*COMMAND, *args], cwd=repo.path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    return run


@pytest.mark.parametrize("name", ["vertex", "azure"])
@pytest.mark.parametrize("seconds", [3600, 1])
def test_a_token_is_kept_until_it_expires(name, seconds, use, log_in, run, repo):
    with Model(repo.path) as model:
        use(place(name, model.url))
        fetched = log_in(name, seconds)
        status, said = run("scan", "master..HEAD", "--model", model.model)
    assert status in (0, 1), said
    assert len(model.headers) > 1
    assert fetched() == (len(model.headers) if seconds == 1 else 1)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("bedrock", "aws sso login"), ("vertex", "gcloud auth"), ("foundry", "Cognitive Services")],
)
def test_a_rejected_login_is_named_and_its_token_is_not(name, remedy, api, use, log_in, run):
    use(place(name, api.url))
    log_in(name)
    status, said = run("doctor", "--provider", name)
    assert (status, "no [hidden]" in said, remedy in said) == (2, True, True), said


@pytest.mark.parametrize(
    ("name", "more", "cause", "remedy"),
    [
        ("bedrock", {}, "Unable to locate credentials", "aws sso login"),
        ("bedrock", {"AWS_PROFILE": "gone"}, "(gone) could not be found", "AWS_PROFILE"),
        ("vertex", {}, "credentials were not found", "gcloud auth application-default login"),
        ("vertex", {"GOOGLE_APPLICATION_CREDENTIALS": "app.py"}, "not a valid json", "gcloud auth"),
        ("foundry", {}, "cannot log in to Azure", "az login"),
    ],
)
def test_a_missing_login_is_named(name, more, cause, remedy, api, use, run):
    use(place(name, api.url) | more)
    for command in (["scan", "master..HEAD"], ["doctor"]):
        status, said = run(*command, "--provider", name)
        assert (status, cause in said, remedy in said) == (2, True, True), said
    assert not api.seen
