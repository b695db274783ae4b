"""The address guard. Only loopback is ever connected to: other ranges are put to `is_public` alone."""

import gzip
import tracemalloc

import httpx2
import pytest

from bot import network
from bot.network import Network, PrivateAddress, TooLarge, is_public, listed_host
from tests.web.site import Site, certified, loopback


async def get(url, *listed, resolve=loopback):
    async with Network(map(listed_host, listed), resolve).client(5) as client:
        return await client.get(url)


def test_which_addresses_are_public():
    public = "8.8.8.8 2606:4700::1111 64:ff9b::808:808"
    private = """0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 169.254.169.254 168.63.129.16 172.16.0.1 192.0.0.192 192.168.0.1
        198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1::
        2001::1 2001:db8::1 fd00:ec2::254 fe80::1%eth0 fec0::1 ff0e::1"""

    assert all(map(is_public, public.split()))
    assert list(filter(is_public, private.split())) == []


@pytest.mark.parametrize(
    ("listed", "host", "is_reached"),
    [
        ("wiki.test", "wiki.test", True),
        ("Wiki.Test.", "WIKI.test.", True),
        ("wiki.test:{port}", "wiki.test", True),
        ("*.corp.test", "a.b.corp.test", True),
        ("127.0.0.1", "127.0.0.1", True),
        ("wiki.test:1", "wiki.test", False),
        ("wiki.test", "a.wiki.test", False),
        ("*.corp.test", "evilcorp.test", False),
        ("wiki.test", "127.0.0.1", False),
        ("127.0.0.1", "stranger.test", False),
    ],
)
async def test_a_private_address_is_reached_only_under_a_listed_name(site, listed, host, is_reached):
    try:
        await get(site.url(host=host), listed.format(port=site.port))
    except PrivateAddress as refusal:
        assert "BEHALF_PRIVATE_HOSTS" in str(refusal)

    assert bool(site.requests) == is_reached


@pytest.mark.parametrize("typed", ["", "*", "http://wiki", "wiki/x", "me@wiki", "wiki:0", "wiki:70000", "10.0.0.0/8"])
def test_what_cannot_be_listed(typed):
    with pytest.raises(ValueError):
        listed_host(typed)


async def test_it_connects_to_the_address_that_it_checked_and_checks_each_request(site, monkeypatch):
    monkeypatch.setattr(network, "is_public", lambda address: address == "127.0.0.1")
    answers = [["127.0.0.1"], ["127.0.0.2"], ["127.0.0.1", "127.0.0.2"]]

    async def rebinding(_host):
        return answers.pop(0)

    async with Network([], rebinding).client(5) as client:
        await client.get(site.url(host="rebinding.test"))
        for _ in range(2):
            with pytest.raises(PrivateAddress):
                await client.get(site.url(host="rebinding.test"))

    assert [request.host for request in site.requests] == [f"rebinding.test:{site.port}"]


async def test_a_name_without_an_address_and_a_port_that_would_wrap_round_are_not_connected_to(site):
    async def nothing(_host):
        return []

    with pytest.raises(httpx2.ConnectError):
        await get(site.url(host="wiki.test"), "wiki.test", resolve=nothing)
    with pytest.raises(httpx2.ConnectError):
        await get(f"http://wiki.test:{site.port + 2**16}/", "wiki.test")
    assert site.requests == []


async def test_a_proxy_in_the_environment_is_not_used(site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url())

    with pytest.raises(PrivateAddress):
        await get(site.url(host="wiki.test"))
    assert site.requests == []


async def test_a_certificate_must_be_for_the_name_although_the_connection_is_to_an_address(tmp_path, monkeypatch):
    tls, certificate = certified("right.test", tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))

    async with Site(tls) as site, Network(["*.test"], loopback).client(5) as client:
        await client.get(site.url(host="right.test"))
        with pytest.raises(httpx2.ConnectError, match="mismatch"):
            await client.get(site.url(host="wrong.test"))

    assert len(site.requests) == 1


async def test_a_compressed_answer_is_unpacked_once(site):
    site.serve("/once", gzip.compress(b"hello"), Content_Encoding="gzip")
    site.serve("/twice", gzip.compress(gzip.compress(b"hello")), Content_Encoding="gzip, gzip")

    assert (await get(site.url("/once"), "127.0.0.1")).text == "hello"
    with pytest.raises(httpx2.DecodingError):
        await get(site.url("/twice"), "127.0.0.1")


async def test_a_compression_bomb_is_dropped_before_it_fills_memory(site):
    site.serve("/", gzip.compress(bytes(2**20)) * 500, Content_Encoding="gzip")

    tracemalloc.start()
    try:
        with pytest.raises(TooLarge):
            await get(site.url(), "127.0.0.1")
        assert tracemalloc.get_traced_memory()[1] < 2 * network.BODY_BYTES
    finally:
        tracemalloc.stop()
