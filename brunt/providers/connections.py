"""HTTP connections through the user's proxy and CAs. Importing this module imports httpx."""

import ssl
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import httpx

from brunt import __version__
from brunt.providers.base import Bill, Fault, ProviderError
from brunt.providers.endpoint import Endpoint

CONNECT_TIMEOUT = 15  # seconds; the client limits silence after that
_CA_FILE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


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
        self._route = route(endpoint, env)
        with usable_proxy():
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
        where = endpoint.shown + (" through the proxy" if endpoint.proxy else "")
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


def route(endpoint: Endpoint, env: Mapping[str, str]) -> dict[str, Any]:
    """The arguments with which an httpx client goes through the user's proxy and CAs."""
    proxy = endpoint.proxy or ""
    # Loading certificates takes a while, and plain HTTP needs none.
    uses_tls = any(url.startswith("https:") for url in (endpoint.url, proxy))
    tls = _trusted_certificates(env) if uses_tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    proxy_tls = tls if proxy.startswith("https:") else None
    with usable_proxy():
        through = httpx.Proxy(proxy, ssl_context=proxy_tls) if proxy else None
    return {"proxy": through, "verify": tls, "trust_env": False}


@contextmanager
def usable_proxy() -> Iterator[None]:
    try:
        yield
    except (ValueError, ImportError, httpx.InvalidURL):
        raise ProviderError(
            Fault.FATAL,
            "the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used; give it as "
            "http://host:port (a SOCKS proxy needs `pip install socksio`)",
        ) from None


def _trusted_certificates(env: Mapping[str, str]) -> ssl.SSLContext:
    variable = next((name for name in _CA_FILE_VARIABLES if env.get(name)), None)
    file, folder = env[variable] if variable else None, env.get("SSL_CERT_DIR") or None
    if not (file or folder):
        context = httpx.create_ssl_context(trust_env=False)
        context.load_default_certs()  # a company's CA is often in the system's store
        return context
    try:
        return ssl.create_default_context(cafile=file, capath=folder)
    except OSError as error:
        why = f"{variable} does not name a readable PEM file of certificates: {error}"
        raise ProviderError(Fault.FATAL, why) from None
