"""HTTP to addresses that a model, an admin or a server chose. It reaches no private address unless listed."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from functools import cached_property
from ipaddress import IPv6Address, ip_address, ip_network

import httpx2

Resolver = Callable[[str], Awaitable[list[str]]]

BODY_BYTES = 16 * 2**20
_PUBLIC_IPV6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Azure's host agent has a public-looking address.
_PLATFORM = ip_address("168.63.129.16")


class PrivateAddress(httpx2.ConnectError):
    """Its message is for the person."""


class TooLarge(httpx2.ReadError):
    pass


async def system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(each[4][0]) for each in found))


class Network:
    def __init__(self, private_hosts: Iterable[str], resolve: Resolver = system_resolver) -> None:
        self._private_hosts = frozenset(private_hosts)
        self._resolve = resolve

    def client(self, seconds: float, auth: httpx2.Auth | None = None) -> httpx2.AsyncClient:
        """It follows no redirect, and uses no proxy, behind which the address could not be checked."""
        return httpx2.AsyncClient(
            transport=_Guarded(self), auth=auth, timeout=seconds, trust_env=False, headers={"User-Agent": "Behalf"}
        )

    def is_listed(self, url: httpx2.URL) -> bool:
        """By the name in the address, so that no stranger's name can be pointed at a listed machine."""
        host = url.raw_host.decode().lower().rstrip(".")
        port = url.port or (443 if url.scheme == "https" else 80)
        names = [host, *(f"*{host[at:]}" for at, char in enumerate(host) if char == ".")]
        return any(name in self._private_hosts or f"{name} {port}" in self._private_hosts for name in names)

    async def addresses(self, url: httpx2.URL) -> list[str]:
        host = url.raw_host.decode()
        try:
            found = await self._resolve(host)
        except (OSError, UnicodeError):
            raise httpx2.ConnectError(f"{host} has no address.") from None
        if not self.is_listed(url) and not all(map(is_public, found)):
            raise PrivateAddress(
                f"{host} is a private address. Only the operator can allow it, in BEHALF_PRIVATE_HOSTS."
            )
        return found

    @cached_property
    def tls(self) -> ssl.SSLContext:
        return httpx2.create_ssl_context()


def listed_host(typed: str) -> str:
    """`host`, `*.domain` or `host:port`, in the form that `Network` takes. Raises `ValueError`."""
    is_bare_ipv6 = typed.count(":") > 1 and "[" not in typed
    wildcard = "*." if typed.startswith("*.") else ""
    try:
        url = httpx2.URL(f"listed://[{typed}]" if is_bare_ipv6 else f"listed://{typed.removeprefix(wildcard)}")
    except httpx2.InvalidURL:
        raise ValueError(typed) from None
    host = url.raw_host.decode().lower().rstrip(".")
    if not host or "*" in host or "%" in host or url.userinfo or url.raw_path != b"/":
        raise ValueError(typed)
    return f"{wildcard}{host} {url.port}" if url.port else f"{wildcard}{host}"


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(str(ip_address(address.packed[-4:])))
        # These would carry an IPv4 address of any kind.
        if address not in _PUBLIC_IPV6 or address.sixtofour or address.teredo:
            return False
    return address.is_global and not address.is_multicast and address != _PLATFORM


class _Guarded(httpx2.AsyncBaseTransport):
    """Connects to the very address that it checked, so that a second look-up cannot give another."""

    def __init__(self, network: Network) -> None:
        self._network = network
        # By name: a pool knows only addresses, and would reuse one name's TLS session for another.
        self._pools: dict[str, httpx2.AsyncHTTPTransport] = {}

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        *first, last = await self._network.addresses(request.url)
        for address in first:
            try:
                return await self._send(request, address)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                continue
        return await self._send(request, last)

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    async def _send(self, request: httpx2.Request, address: str) -> httpx2.Response:
        host = request.url.raw_host.decode()
        if host not in self._pools:
            self._pools[host] = httpx2.AsyncHTTPTransport(verify=self._network.tls)
        pinned = httpx2.Request(
            request.method,
            request.url.copy_with(host=address),
            headers=request.headers,
            stream=request.stream,
            extensions={**request.extensions, "sni_hostname": host.rstrip(".")},
        )
        response = await self._pools[host].handle_async_request(pinned)
        decoded = [each for each in response.headers.raw if each[0].lower() != b"content-encoding"]
        return httpx2.Response(response.status_code, headers=decoded, stream=_Capped(response))


class _Capped(httpx2.AsyncByteStream):
    """Counts bytes after decompression."""

    def __init__(self, response: httpx2.Response) -> None:
        self._response = response

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._response.aiter_bytes():
            size += len(chunk)
            if size > BODY_BYTES:
                raise TooLarge(f"The answer is over {BODY_BYTES // 2**20} MB.")
            yield chunk

    async def aclose(self) -> None:
        await self._response.aclose()
