"""HTTP connections through the user's proxy and CAs. Importing this module imports httpx."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import httpx

from brunt import __version__
from brunt.network import client_options
from brunt.providers.base import Bill, Fault, ProviderError
from brunt.providers.endpoint import Endpoint

CONNECT_TIMEOUT = 15  # seconds; the client limits silence after that


class Connections:
    """A stack of clients with one connection each.

    One shared httpx pool would cap the connections, and it walks over all of them, polling their
    sockets, whenever a request starts or ends.
    """

    def __init__(
        self, endpoint: Endpoint, env: Mapping[str, str], most_bytes: int, auth: httpx.Auth | None
    ) -> None:
        self._auth = auth
        self._endpoint = endpoint
        self._most_bytes = most_bytes
        self._all: list[httpx.AsyncClient] = []
        self._route = client_options(endpoint.base, endpoint.env, endpoint.scrubber)
        self._idle = [self._new_client()]

    @asynccontextmanager
    async def post(self, body: bytes) -> AsyncIterator[httpx.Response]:
        """The response, with its body still to be read by `chunks`."""
        client = self._idle.pop() if self._idle else self._new_client()
        try:
            async with client.stream("POST", self._endpoint.url, content=body) as response:
                yield response
        except (httpx.RequestError, httpx.InvalidURL, OSError) as error:
            raise self._explain(error) from None
        finally:
            self._idle.append(client)

    async def chunks(self, response: httpx.Response) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in response.aiter_bytes():
            size += len(chunk)
            if size > self._most_bytes:
                why = f"the answer is over the size limit of {self._most_bytes:,} bytes"
                raise ProviderError(Fault.REFUSED, why, bill=Bill())
            yield chunk

    async def close(self) -> None:
        for client in self._all:
            await client.aclose()

    def _new_client(self) -> httpx.AsyncClient:
        client = httpx.AsyncClient(
            headers={
                "content-type": "application/json",
                "user-agent": f"brunt/{__version__}",
                **self._endpoint.headers,
            },
            auth=self._auth,
            timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),
            **self._route,
        )
        self._all.append(client)
        return client

    def _explain(self, error: Exception) -> ProviderError:
        endpoint = self._endpoint
        cause = endpoint.quote(str(error) or type(error).__name__)
        where = endpoint.shown + (" through the proxy" if "proxy" in self._route else "")
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            remedy = "if it is from a private CA, set SSL_CERT_FILE to that CA's PEM file"
            why = f"the certificate of {where} is not trusted ({cause}); {remedy}"
            return ProviderError(Fault.FATAL, why)
        if "WRONG_VERSION_NUMBER" in str(error):
            why = f"{where} does not speak TLS; check whether {endpoint.variable} needs http://"
            return ProviderError(Fault.FATAL, why)
        if isinstance(error, httpx.ProxyError) and str(error).startswith(("403", "407")):
            remedy = "check HTTPS_PROXY and the credentials in it"
            why = f"the proxy refuses to connect to {endpoint.shown} ({cause}); {remedy}"
            return ProviderError(Fault.FATAL, why)
        if isinstance(error, httpx.InvalidURL):
            return ProviderError(Fault.FATAL, f"{endpoint.variable} is not a valid URL ({cause})")
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            remedy = f"check that the server is up, and {endpoint.variable}"
            return ProviderError(Fault.TRANSIENT, f"cannot connect to {where} ({cause}); {remedy}")
        # The model may have done its work, so the empty bill keeps the reservation.
        why = f"the connection to {where} broke ({cause})"
        return ProviderError(Fault.TRANSIENT, why, bill=Bill())
