"""Signs requests with a cloud's own library, which reads the process's environment and files."""

import logging
import warnings
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar

import anyio
import httpx

from brunt.errors import BruntError, how_to_install
from brunt.providers.apis.endpoint import Endpoint
from brunt.providers.base import Fault, ProviderError

# These libraries would log their errors, with credentials left in.
for _library in ("azure", "msal", "google"):
    logging.getLogger(_library).addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", module=r"google\.auth")


class CloudLogin(httpx.Auth, ABC):
    """The library keeps its token, and fetches a new one before that expires."""

    cloud: ClassVar[str]
    extra: ClassVar[str]
    module: ClassVar[str]  # one that the extra installs
    remedy: ClassVar[str]  # for a login that cannot be found

    def __init__(self, endpoint: Endpoint, remedy_if_rejected: str) -> None:
        try:
            import_module(self.module)
        except ImportError:
            header = "put `Authorization: Bearer TOKEN` in ANTHROPIC_CUSTOM_HEADERS"
            otherwise = f"set {endpoint.key_variable}" if endpoint.key_variable else header
            raise BruntError(
                f"logging in to this cloud needs the {self.extra} extra; "
                f"{how_to_install(self.extra)}; or {otherwise}"
            ) from None
        endpoint.remedies["^40[13]"] = remedy_if_rejected
        self._scrubber = endpoint.scrubber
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

    def _bearer(self, token: str) -> dict[str, str]:
        self._scrubber.add(token)
        return {"authorization": f"Bearer {token}"}

    def _explain(self, error: Exception) -> ProviderError:
        cause = self._scrubber.quote(str(error) or type(error).__name__)
        why = f"cannot log in to {self.cloud} ({cause})"
        if self.may_pass(error):
            return ProviderError(Fault.TRANSIENT, f"{why}; check the network and HTTPS_PROXY")
        self._final = f"{why}; {self.remedy}"
        return ProviderError(Fault.FATAL, self._final)


class AwsLogin(CloudLogin):
    cloud, extra, module = "AWS", "aws", "botocore.session"
    remedy = (
        "run `aws sso login`, or set AWS_PROFILE, AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID "
        "and AWS_SECRET_ACCESS_KEY"
    )

    def __init__(self, endpoint: Endpoint, region: str) -> None:
        super().__init__(endpoint, "renew the AWS keys (`aws sso login`), or check AWS_PROFILE")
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
        self._scrubber.add(keys.access_key, keys.secret_key, keys.token)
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


class GoogleLogin(CloudLogin):
    cloud, extra, module = "Google Cloud", "google", "google.auth.transport.requests"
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
        return self._bearer(self._credentials.token)

    def may_pass(self, error: Exception) -> bool:
        from google.auth.exceptions import TransportError

        return isinstance(error, TransportError) or getattr(error, "retryable", False)


class AzureLogin(CloudLogin):
    cloud, extra, module = "Azure", "azure", "azure.identity"
    remedy = (
        "set the resource's key, or run `az login`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and "
        "AZURE_CLIENT_SECRET"
    )

    def __init__(self, endpoint: Endpoint, resource: str, role: str) -> None:
        super().__init__(endpoint, f"log in to the resource's tenant, with the role {role} on it")
        self._scope = f"{resource}/.default"

    @cached_property
    def _token(self) -> Any:
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider

        return get_bearer_token_provider(DefaultAzureCredential(), self._scope)

    def headers(self, request: httpx.Request) -> Mapping[str, str]:
        return self._bearer(self._token())

    def may_pass(self, error: Exception) -> bool:
        from azure.core.exceptions import ServiceRequestError, ServiceResponseError

        return isinstance(error.__cause__ or error, ServiceRequestError | ServiceResponseError)
