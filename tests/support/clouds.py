"""Made-up set-ups of the clouds, with fixed keys, so that no library looks for credentials."""

KEY = "made-up-key-0123456789"
CLOUDS = ("bedrock", "vertex", "foundry", "azure")


def place(name, url):
    """The variables that say where, without credentials."""
    return {
        "anthropic": {"ANTHROPIC_BASE_URL": url},
        "openai": {"OPENAI_BASE_URL": f"{url}/v1"},
        "bedrock": {"ANTHROPIC_BEDROCK_BASE_URL": url, "AWS_REGION": "us-east-1"},
        "vertex": {
            "ANTHROPIC_VERTEX_BASE_URL": f"{url}/v1",
            "ANTHROPIC_VERTEX_PROJECT_ID": "shop",
            "CLOUD_ML_REGION": "us-east5",
        },
        "foundry": {"ANTHROPIC_FOUNDRY_BASE_URL": f"{url}/anthropic"},
        "azure": {"AZURE_OPENAI_ENDPOINT": url},
    }[name]


def with_key(name, url):
    key = {
        "anthropic": {"ANTHROPIC_AUTH_TOKEN": KEY},
        "openai": {"OPENAI_API_KEY": KEY},
        "bedrock": {"AWS_BEARER_TOKEN_BEDROCK": KEY},
        "vertex": {"ANTHROPIC_CUSTOM_HEADERS": f"Authorization: Bearer {KEY}"},
        "foundry": {"ANTHROPIC_FOUNDRY_API_KEY": KEY},
        "azure": {"AZURE_OPENAI_API_KEY": KEY},
    }[name]
    return place(name, url) | key
