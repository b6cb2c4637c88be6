"""What the providers for clouds share: their variables, and the extras that hold their logins."""

import re
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import SplitResult

from brunt.errors import BruntError
from brunt.providers.http import HttpProvider
from brunt.providers.routes import holds_a_key

if TYPE_CHECKING:
    import httpx

_MODULE_OF_EXTRA = {
    "aws": "botocore.session",
    "google": "google.auth.transport.requests",
    "azure": "azure.identity",
}


def read_name(env: Mapping[str, str], *variables: str, form: str = r"[a-z0-9-]+") -> str:
    """A region, resource or project from the first variable that is set. It goes into a URL."""
    for variable in variables:
        if name := env.get(variable, "").strip():
            if not re.fullmatch(form, name, re.ASCII | re.IGNORECASE):
                raise BruntError(f"{variable} is not a plain name; set it to the name alone")
            return name
    return ""


def below(base: SplitResult, path: str) -> SplitResult:
    return base._replace(path=base.path.rstrip("/").removesuffix(path) + path)


def require_extra(extra: str, otherwise: str) -> None:
    try:
        import_module(_MODULE_OF_EXTRA[extra])
    except ImportError:
        raise BruntError(
            f"logging in to this cloud needs the {extra} extra; install brunt-review[{extra}], "
            f"or {otherwise}"
        ) from None


def azure_login(provider: HttpProvider, scope: str) -> "httpx.Auth | None":
    if holds_a_key(provider.endpoint.headers):
        return None
    require_extra("azure", f"set {provider.key_variable}")
    from brunt.providers.logins import AzureLogin

    return AzureLogin(provider.endpoint, provider.options.env, scope)


def azure_remedies(headers: Mapping[str, str], variable: str, role: str) -> dict[str, str]:
    remedies = {
        r"^404": f"give --model the name of a deployment, and check {variable}",
        r"^403 .*authenticationtypedisabled": "unset the key, and log in with `az login`",
        r"^403 .*(firewall|public access)": "run from a network that the resource allows",
    }
    if not holds_a_key(headers):
        remedies["^40[13]"] = f"log in to the resource's tenant, with the role {role} on it"
    return remedies
