"""Gateways and clouds with fixed keys. Their logins are in tests/real/test_cloud_sdks.py."""

import sys
from dataclasses import replace

import pytest

from brunt.errors import BruntError
from brunt.providers.base import Bill, Fault, ProviderOptions, Tokens
from brunt.providers.budget import Budget, Reservation, price
from brunt.providers.choose import available_providers, create_provider
from tests.support.clouds import CLOUDS, KEY, place, with_key
from tests.support.processes import write_program
from tests.support.scanning import Model
from tests.support.scripted_api import Say, ScriptedApi, attempt, error
from tests.support.virtual import REQUEST

NOWHERE = "http://127.0.0.1:9"  # for set-ups that fail before they connect


@pytest.fixture
def use(repo, monkeypatch):
    repo.change({}, {"payments-service/app.py": "import os\nos.system(input())\n"})

    def use(env):
        for name, value in env.items():
            monkeypatch.setenv(name, value)

    return use


@pytest.fixture
def api(repo):
    with Model(repo.path) as running:
        running.flag("os.system")
        yield running


@pytest.fixture
def complaints(scan, brunt):
    """What a scan says, and what the doctor says."""

    def complaints(*args):
        runs = [scan(*args), brunt("doctor", *args)]
        assert [run.exit_code for run in runs] == [2, 2]
        return [" ".join((run.stdout + run.stderr).split()) for run in runs]

    return complaints


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("anthropic", "claude-sonnet-5-6"),
        ("bedrock", "us.anthropic.claude-sonnet-5-6"),
        ("vertex", "claude-sonnet-5-6"),
        ("foundry", "claude-sonnet-5-6"),
        ("azure", "gpt-6.2-sol"),
    ],
)
def test_a_scan_finds_the_route_and_keeps_a_cap(name, model, api, use, scan, brunt):
    api.model = model
    use(with_key(name, api.url) | ({"BRUNT_MODEL": model} if name == "azure" else {}))
    assert "cost cap" in scan("--max-cost", "0.0001").stdout
    assert not api.bodies
    assert ("payments-service/app.py", 2) in scan().places
    assert all(KEY in str(headers) for headers in api.headers)
    assert f" {name}: answered" in brunt("doctor").stdout


@pytest.mark.parametrize("name", ["anthropic", "openai"])
def test_custom_headers_are_sent_and_leave_answers_alone(name, api, use, scan):
    lines = "Anthropic-Workspace-Id: wrk_1\r\n\nX-Team:payments-service\nX-Url: a://b"
    use(with_key(name, api.url) | {f"{name.upper()}_CUSTOM_HEADERS": lines})
    assert ("payments-service/app.py", 2) in scan("--model", api.model).places
    sent = {"anthropic-workspace-id": "wrk_1", "x-team": "payments-service", "x-url": "a://b"}
    assert api.headers[0].items() >= (sent | {"authorization": f"Bearer {KEY}"}).items()
    assert "x-api-key" not in api.headers[0]


@pytest.mark.parametrize("name", ["anthropic", "openai", *CLOUDS])
def test_what_a_server_echoes_stays_out_of_messages(name, use, complaints):
    variable = f"{'OPENAI' if name in ('openai', 'azure') else 'ANTHROPIC'}_CUSTOM_HEADERS"
    with ScriptedApi(error(401, f"bad {KEY}, wrk_77 and gate-55")) as api:
        env = with_key(name, api.url)
        env[variable] = env.get(variable, "") + "\nx-space: wrk_77\nx-gate-auth: Bearer gate-55"
        use(env)
        for said in complaints("--provider", name, "--model", "m"):
            assert "bad [hidden], [hidden] and [hidden]" in said
            assert f"check the key in {next(n for n in env if KEY in env[n])}" in said


@pytest.mark.parametrize(
    ("name", "change", "remedy"),
    [
        ("anthropic", {"ANTHROPIC_AUTH_TOKEN": ""}, "or ANTHROPIC_AUTH_TOKEN for a gateway"),
        ("anthropic", {"ANTHROPIC_AUTH_TOKEN": "Bearer hush"}, "ANTHROPIC_AUTH_TOKEN holds a"),
        ("anthropic", {"ANTHROPIC_CUSTOM_HEADERS": "a: b\nhush"}, "line 2 of ANTHROPIC_CUSTOM"),
        ("anthropic", {"ANTHROPIC_CUSTOM_HEADERS": '{"a": "hush"}'}, "`Name: value`"),
        ("openai", {"OPENAI_CUSTOM_HEADERS": "a: hush\u00e9"}, "in ASCII"),
        ("openai", {"OPENAI_CUSTOM_HEADERS": "a: hush\rb: c"}, "line 1 of OPENAI_CUSTOM"),
        ("openai", {"OPENAI_CUSTOM_HEADERS": "Content-Length: 1"}, "cannot set content-length"),
        ("bedrock", {"AWS_REGION": ""}, "set AWS_REGION"),
        ("bedrock", {"AWS_REGION": "hush/"}, "AWS_REGION is not a plain name"),
        ("bedrock", {"AWS_BEARER_TOKEN_BEDROCK": ""}, "pipx install --force '.[aws]'"),
        ("vertex", {"CLOUD_ML_REGION": ""}, "set CLOUD_ML_REGION"),
        ("vertex", {"ANTHROPIC_VERTEX_PROJECT_ID": ""}, "set ANTHROPIC_VERTEX_PROJECT_ID"),
        ("vertex", {"ANTHROPIC_CUSTOM_HEADERS": ""}, "pipx install --force '.[google]'"),
        ("foundry", {"ANTHROPIC_FOUNDRY_BASE_URL": ""}, "set ANTHROPIC_FOUNDRY_RESOURCE or"),
        ("foundry", {"ANTHROPIC_FOUNDRY_RESOURCE": "shop"}, "needs one address"),
        ("foundry", {"ANTHROPIC_FOUNDRY_API_KEY": ""}, "pipx install --force '.[azure]'"),
        ("azure", {"AZURE_OPENAI_ENDPOINT": ""}, "set AZURE_OPENAI_ENDPOINT"),
        ("azure", {"AZURE_OPENAI_API_KEY": ""}, "or set AZURE_OPENAI_API_KEY"),
        ("azure", {"BRUNT_MODEL": "../.."}, "needs a deployment"),
    ],
)
def test_a_wrong_set_up_is_named(name, change, remedy, use, complaints, monkeypatch):
    for library in ("botocore.session", "google.auth.transport.requests", "azure.identity"):
        monkeypatch.setitem(sys.modules, library, None)  # as if it were not installed
    use(with_key(name, NOWHERE) | {"BRUNT_MODEL": "m"} | change)
    for said in complaints("--provider", name):
        assert remedy in said
        assert "hush" not in said


@pytest.mark.parametrize(
    ("name", "status", "words", "remedy"),
    [
        ("anthropic", 400, "anthropic-workspace-id is required", "in ANTHROPIC_CUSTOM_HEADERS"),
        ("openai", 401, "OpenAI-Organization header should match", "set OPENAI_ORG_ID"),
        ("bedrock", 400, "The provided model identifier is invalid.", "an inference profile"),
        ("bedrock", 403, "User: ann is not authorized to perform: x", "bedrock:InvokeModel"),
        ("bedrock", 404, "Model use case details have not been submitted", "Bedrock console"),
        ("vertex", 403, "Permission denied on resource", "roles/aiplatform.user"),
        ("vertex", 404, "Publisher Model was not found", "Model Garden"),
        ("foundry", 404, "DeploymentNotFound", "the name of a deployment"),
        ("azure", 403, "AuthenticationTypeDisabled", "az login"),
        ("azure", 400, "Tenant provided in token does not match resource token", "--tenant"),
        ("azure", 403, "Access denied due to Virtual Network/Firewall rules.", "from a network"),
        ("azure", 403, "Public access is disabled. Please configure private", "from a network"),
        ("vertex", 400, "Project `shop` is not allowed to use Publisher Model", "Model Garden"),
        ("vertex", 400, "Publisher Model `m` is not servable in region global.", "Model Garden"),
        (
            "bedrock",
            400,
            "Retry your request with the ID or ARN of an inference profile",
            "--model",
        ),
        ("bedrock", 403, "Signature not yet current: 20270102T120000Z", "clock"),
        ("azure", 400, "API version not supported", "OPENAI_API_VERSION"),
    ],
)
def test_a_known_rejection_is_final_and_has_a_remedy(name, status, words, remedy, use, complaints):
    with ScriptedApi(error(status, words)) as api:
        use(with_key(name, api.url))
        for said in complaints("--provider", name, "--model", "m"):
            assert words in said
            assert remedy in said


def test_vertexs_quota_error_may_pass_and_still_has_a_remedy():
    with ScriptedApi(error(429, "Quota exceeded for aiplatform.googleapis.com/online")) as api:
        failure = attempt(provider("vertex", with_key("vertex", api.url)))
    assert (failure.fault, "ask Google for quota" in str(failure)) == (Fault.THROTTLED, True)


def provider(name, env, model=None):
    return create_provider(name, ProviderOptions(env, model))


@pytest.mark.parametrize(
    ("region", "profile"), [("us-west-2", "us"), ("eu-central-1", "eu"), ("us-gov-west-1", None)]
)
def test_bedrocks_default_model_keeps_the_code_near_its_region(region, profile):
    if profile:
        chosen = provider("bedrock", {"AWS_REGION": region})
        assert chosen.model.startswith(f"{profile}.anthropic.")
        assert chosen.destination == f"https://bedrock-runtime.{region}.amazonaws.com/anthropic"
    else:
        with pytest.raises(BruntError, match="--model"):
            provider("bedrock", {"AWS_REGION": region})


def test_a_model_name_cannot_change_the_address():
    url = provider("vertex", place("vertex", NOWHERE), "../../x?y#z").endpoint.url
    assert url.endswith("/anthropic/models/..%2F..%2Fx%3Fy%23z:streamRawPredict")


def test_a_general_cloud_login_chooses_no_provider():
    names = ("AWS_PROFILE", "AWS_REGION", "GOOGLE_APPLICATION_CREDENTIALS", "AZURE_CLIENT_ID")
    assert available_providers(dict.fromkeys(names, "x")) == []


@pytest.mark.parametrize(
    ("name", "model", "premium"),
    [
        ("bedrock", "global.anthropic.claude-sonnet-5-6", 1),
        ("bedrock", "eu.anthropic.claude-sonnet-5-6", 1.1),
        (
            "bedrock",
            "arn:aws:bedrock:::inference-profile/us.anthropic.claude-sonnet-5-6",
            1.1,
        ),
        ("anthropic", "us.anthropic.claude-sonnet-5-6", 1.1),
        ("vertex", "claude-sonnet-5-6", 1),
        ("foundry", "claude-sonnet-5-6", 1),
    ],
)
def test_a_clouds_model_id_has_a_price_behind_a_gateway_too(name, model, premium):
    tokens = Tokens(1000, 1000)
    direct = price(provider("anthropic", {"ANTHROPIC_API_KEY": KEY}), tokens)
    assert price(provider(name, with_key(name, NOWHERE), model), tokens) == pytest.approx(
        direct * premium
    )


@pytest.mark.parametrize("deployment", ["review", "gpt-4o-mini"])
def test_a_deployment_is_priced_as_the_model_that_answers(deployment):
    env, tokens = with_key("azure", NOWHERE), Tokens(1000, 1000)
    budget = Budget(provider("azure", env, deployment), None)
    budget.settle(Reservation(0, Bill(tokens, "gpt-6.2-sol"), answered=True))
    assert budget.cost_usd == price(provider("azure", env, "gpt-6.2-sol"), tokens) > 0


@pytest.mark.parametrize(
    ("name", "model"),
    [*((name, "review") for name in CLOUDS), ("anthropic", "claude-next"), ("openai", "gpt-99")],
)
def test_a_name_without_a_price_is_held_to_the_cap(name, model, api, use, scan):
    api.model = model
    use(with_key(name, api.url) | {"BRUNT_MODEL": api.model})
    assert "cost cap is left" in scan("--max-cost", "0.01").stdout
    assert not api.bodies
    assert scan().states == {"payments-service/app.py": "reviewed"}


def test_an_assumed_price_counts_what_was_used_and_is_not_reported():
    budget = Budget(provider("azure", with_key("azure", NOWHERE), "review"), None)
    for _ in range(50):  # their worst cases would pass the cap
        budget.settle(replace(budget.reserve(REQUEST), bill=Bill(Tokens(100, 100), "review")))
    assert budget.cost_usd is None
    budget.settle(replace(budget.reserve(REQUEST), bill=Bill(Tokens(0, 10**6), "review")))
    assert budget.reserve(REQUEST) is None


def test_a_failing_program_does_not_show_custom_headers(use, scan, tmp_path):
    program = write_program(tmp_path / "ask", 'echo "$ANTHROPIC_CUSTOM_HEADERS" >&2; exit 1')
    use({"BRUNT_COMMAND": str(program), "ANTHROPIC_CUSTOM_HEADERS": f"a: b\nx-gate: Bearer {KEY}"})
    run = scan("--provider", "command", "--retries", 0)
    assert "x-gate: [hidden]" in run.stdout
    assert KEY not in run.stdout + run.stderr


def test_vertex_goes_on_where_a_policy_forbids_structured_output():
    def script(body):
        if "format" in body.get("output_config", {}):
            return error(400, "attempting to use a disallowed feature structured_outputs")
        return Say({"content": [{"type": "text", "text": "{}"}], "stop_reason": "end_turn"})

    with ScriptedApi(script) as api:
        assert attempt(provider("vertex", with_key("vertex", api.url))).text == "{}"
