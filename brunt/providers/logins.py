"""Requests signed with a cloud's own library, which reads the process's environment and files.

Importing this module imports httpx.
"""

import logging
import warnings
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import anyio
import httpx

from brunt.providers.base import Fault, ProviderError
from brunt.providers.endpoint import Endpoint
from brunt.providers.routes import bearer

# They would print what the error below says, but with credentials left in.
for _library in ("azure", "msal", "google"):
    logging.getLogger(_library).addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", module=r"google\.auth")


class Login(httpx.Auth, ABC):
    """The library keeps its token, and fetches a new one before that expires."""

    cloud: ClassVar[str]
    remedy: ClassVar[str]

    def __init__(self, endpoint: Endpoint, env: Mapping[str, str]) -> None:
        self._endpoint, self._env = endpoint, env
        self._one_at_a_time = anyio.Lock()
        self._final: str | None = None  # so that waiting requests do not each search again

    @abstractmethod
    def headers(self, request: httpx.Request) -> Mapping[str, str]:
        """What to add to the request. It may block."""

    @abstractmethod
    def may_pass(self, error: Exception) -> bool:
        """Whether the token service was only out of reach."""

    async def async_auth_flow(
        self, request: httpx.Request
    ) -> AsyncGenerator[httpx.Request, httpx.Response]:
        async with self._one_at_a_time:
            if self._final:
                raise ProviderError(Fault.FATAL, self._final)
            try:
                added = await anyio.to_thread.run_sync(
                    self.headers, request, abandon_on_cancel=True
                )
            except Exception as error:  # noqa: BLE001 - a broken file of credentials raises anything
                raise self._explain(error) from None
        request.headers.update(added)
        yield request

    def _explain(self, error: Exception) -> ProviderError:
        cause = self._endpoint.quote(str(error) or type(error).__name__)
        why = f"cannot log in to {self.cloud} ({cause})"
        if self.may_pass(error):
            return ProviderError(Fault.TRANSIENT, f"{why}; check the network and HTTPS_PROXY")
        self._final = f"{why}; {self.remedy}"
        return ProviderError(Fault.FATAL, self._final)


class AwsLogin(Login):
    cloud = "AWS"
    remedy = (
        "run `aws sso login`, or set AWS_PROFILE, AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID "
        "and AWS_SECRET_ACCESS_KEY"
    )

    def __init__(self, endpoint: Endpoint, env: Mapping[str, str], region: str) -> None:
        super().__init__(endpoint, env)
        self._region = region

    @cached_property
    def _credentials(self) -> Any:
        from botocore.exceptions import NoCredentialsError
        from botocore.session import Session

        session = Session()
        session.set_config_variable("region", self._region)  # a role is assumed there too
        if found := session.get_credentials():
            return found
        raise NoCredentialsError

    def headers(self, request: httpx.Request) -> Mapping[str, str]:
        from botocore.auth import SigV4Auth
        from botocore.awsrequest import AWSRequest

        keys = self._credentials.get_frozen_credentials()
        self._endpoint.hide(keys.access_key, keys.secret_key, keys.token)
        # A proxy may change the other headers, which would break the signature.
        signed = {
            name: value
            for name, value in request.headers.items()
            if name in ("host", "content-type") or name.startswith(("x-amz", "anthropic-"))
        }
        copy = AWSRequest(request.method, str(request.url), signed, request.content)
        SigV4Auth(keys, "bedrock", self._region).add_auth(copy)
        return dict(copy.headers)

    def may_pass(self, error: Exception) -> bool:
        from botocore import exceptions

        return isinstance(error, exceptions.ConnectionError | exceptions.HTTPClientError)


class GoogleLogin(Login):
    cloud = "Google Cloud"
    remedy = (
        "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a "
        "file of credentials"
    )

    @cached_property
    def _credentials(self) -> Any:
        import google.auth

        return google.auth.default(["https://www.googleapis.com/auth/cloud-platform"])[0]

    def headers(self, request: httpx.Request) -> Mapping[str, str]:
        from google.auth.transport.requests import Request

        if not self._credentials.valid:
            self._credentials.refresh(Request())
        self._endpoint.hide(self._credentials.token)
        return bearer(self._credentials.token)

    def may_pass(self, error: Exception) -> bool:
        from google.auth.exceptions import TransportError

        return isinstance(error, TransportError) or getattr(error, "retryable", False)


class AzureLogin(Login):
    cloud = "Azure"
    remedy = (
        "set the resource's key, or run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and "
        "AZURE_CLIENT_SECRET"
    )

    def __init__(self, endpoint: Endpoint, env: Mapping[str, str], scope: str) -> None:
        super().__init__(endpoint, env)
        self._scope = scope

    @cached_property
    def _token(self) -> Any:
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider

        return get_bearer_token_provider(DefaultAzureCredential(), self._scope)

    def headers(self, request: httpx.Request) -> Mapping[str, str]:
        token = self._token()
        self._endpoint.hide(token)
        return bearer(token)

    def may_pass(self, error: Exception) -> bool:
        from azure.core.exceptions import ServiceRequestError, ServiceResponseError

        return isinstance(error.__cause__ or error, ServiceRequestError | ServiceResponseError)
