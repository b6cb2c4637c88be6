"""A provider's HTTP connections, and what their errors mean. Importing this imports httpx."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx

from brunt import __version__
from brunt.credentials import basic_login
from brunt.network import client_options
from brunt.providers.apis.endpoint import Endpoint
from brunt.providers.base import Bill, Fault, ProviderError

CONNECT_TIMEOUT = 15  # seconds; the client limits silence after that


class Connections:
    """A stack of httpx clients with one connection each.

    One shared httpx pool would cap the connections, and it polls all their sockets whenever a
    request starts or ends.
    """

    def __init__(self, endpoint: Endpoint, auth: httpx.Auth | None) -> None:
        self._endpoint = endpoint
        headers = {"content-type": "application/json", "user-agent": f"brunt/{__version__}"}
        headers |= endpoint.headers
        if login := basic_login(endpoint.base):
            headers["authorization"] = f"Basic {login}"
        self._options = client_options(endpoint.base, endpoint.env, endpoint.scrubber)
        timeout = httpx.Timeout(None, connect=CONNECT_TIMEOUT)
        self._options |= {"headers": headers, "auth": auth, "timeout": timeout}
        self._idle: list[httpx.AsyncClient] = []

    @asynccontextmanager
    async def post(self, body: bytes) -> AsyncIterator[httpx.Response]:
        """The response, with its body still to be read."""
        client = self._idle.pop() if self._idle else httpx.AsyncClient(**self._options)
        try:
            async with client.stream("POST", self._endpoint.url, content=body) as response:
                yield response
        except (httpx.RequestError, httpx.InvalidURL, OSError) as error:
            raise self._explain(error) from None
        finally:
            self._idle.append(client)

    async def close(self) -> None:
        for client in self._idle:
            await client.aclose()

    def _explain(self, error: Exception) -> ProviderError:
        shown, variable = self._endpoint.shown, self._endpoint.url_variable
        cause = self._endpoint.scrubber.quote(str(error) or type(error).__name__)
        where = shown + (" through the proxy" if "proxy" in self._options else "")
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            remedy = "if it is from a private CA, set SSL_CERT_FILE to that CA's PEM file"
            why = f"the certificate of {where} is not trusted ({cause}); {remedy}"
        elif "WRONG_VERSION_NUMBER" in cause:
            why = f"{where} does not speak TLS; check whether {variable} needs http://"
        elif isinstance(error, httpx.ProxyError) and cause.startswith(("403", "407")):
            remedy = "check HTTPS_PROXY and the credentials in it"
            why = f"the proxy refuses to connect to {shown} ({cause}); {remedy}"
        elif isinstance(error, httpx.InvalidURL):
            why = f"{variable} is not a valid URL ({cause})"
        elif isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            remedy = f"check that the server is up, and {variable}"
            return ProviderError(Fault.TRANSIENT, f"cannot connect to {where} ({cause}); {remedy}")
        else:
            remedy = "if a gateway cuts idle connections, let it stream, or raise its idle timeout"
            why = f"the connection to {where} broke ({cause}); {remedy}"
            # The model may have done its work, so the empty bill keeps the reservation.
            return ProviderError(Fault.TRANSIENT, why, bill=Bill())
        return ProviderError(Fault.FATAL, why)
