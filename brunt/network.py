"""What every HTTP client of brunt needs: a checked URL, the user's proxy and CAs, Retry-After."""

import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, urlsplit

from brunt.credentials import Scrubber
from brunt.errors import BruntError

if TYPE_CHECKING:
    import ssl

_CA_FILE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


def split_url(url: str, variable: str, schemes: tuple[str, ...] = ("http", "https")) -> SplitResult:
    with suppress(ValueError):
        parts = urlsplit(url)
        is_whole = parts.scheme in schemes and parts.hostname and parts.port != 0
        # An "@" past the host is the tail of a password with a bare "/", "?" or "#" in it.
        if is_whole and not re.search(r"\s|://[^/?#]*[/?#].*[^/]@", url):
            return parts
    # The value is not shown: it may hold a password.
    raise BruntError(f"{variable} is not a valid URL; give it as http(s)://host[:port][/path]")


def without_credentials(url: SplitResult) -> str:
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"


def is_this_machine(url: SplitResult) -> bool:
    return url.hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def proxy_for(url: SplitResult, env: Mapping[str, str]) -> SplitResult | None:
    def setting(name: str) -> str:
        return env.get(name, env.get(name.upper(), "")).strip()

    given = setting(f"{url.scheme}_proxy") or setting("all_proxy")
    if not given:
        return None
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    hosts = (url.netloc.rpartition("@")[2], url.hostname)
    if any(proxy_bypass_environment(host, {"no": setting("no_proxy")}) for host in hosts):
        return None
    variable = f"{url.scheme.upper()}_PROXY (or ALL_PROXY)"
    given = given if "://" in given else f"http://{given}"
    proxy = split_url(given, variable, ("http", "https", "socks5", "socks5h"))
    # Code that is meant for this machine must not leave it.
    return None if is_this_machine(url) and not is_this_machine(proxy) else proxy


def client_options(url: SplitResult, env: Mapping[str, str], scrubber: Scrubber) -> dict[str, Any]:
    """Arguments for an httpx client that reaches `url`. `scrubber` learns the proxy's login."""
    import ssl

    import httpx

    proxy = proxy_for(url, env)
    proxy_has_tls = proxy is not None and proxy.scheme == "https"
    # Loading certificates takes a while, and plain HTTP needs none.
    uses_tls = url.scheme == "https" or proxy_has_tls
    tls = _trusted_certificates(env) if uses_tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    options: dict[str, Any] = {"verify": tls, "trust_env": False}
    if proxy:
        scrubber.add_url(proxy)
        try:
            context = tls if proxy_has_tls else None
            options["proxy"] = httpx.Proxy(proxy.geturl(), ssl_context=context)
            httpx.HTTPTransport(**options).close()  # fails if SOCKS support is not installed
        except (ValueError, ImportError, httpx.InvalidURL):
            raise BruntError(
                "the proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used; give it as "
                "http://host:port (a SOCKS proxy needs `pip install socksio`)"
            ) from None
    return options


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks its client to wait, if it says."""
    from email.utils import mktime_tz, parsedate_tz

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError, OverflowError):
            date = parsedate_tz(headers[name])
            seconds = mktime_tz(date) - time.time() if date else float(headers[name]) * unit
            if 0 <= seconds < math.inf:
                return seconds
    return None


def _trusted_certificates(env: Mapping[str, str]) -> "ssl.SSLContext":
    import ssl

    import httpx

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
        raise BruntError(why) from None
