"""The proxy, on a socket of its own, against loopback servers that the test made."""

import socket
import tempfile
from contextlib import closing

import pytest

from donewell.project.errors import DwError
from donewell.sandbox import proxy
from donewell.sandbox.addresses import parse_address
from support.servers import serving


def through(allowed, request):
    refused = []
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX) as client,
        closing(proxy.Proxy(f"{folder}/door", [parse_address(text) for text in allowed], refused)),
    ):
        client.connect(f"{folder}/door")
        client.sendall(request.encode())
        return client.makefile().read(), refused


def tunnel(address):
    return f"CONNECT {address} HTTP/1.1\r\n\r\nGET /x HTTP/1.0\r\n\r\n"


@pytest.mark.parametrize("request_for", [tunnel, "GET http://{}/x HTTP/1.1\r\nHost: other\r\n\r\n".format])
def test_only_a_listed_address_is_reached(request_for):
    with serving("listed") as listed, serving("unlisted") as unlisted:
        assert through([listed.address], request_for(listed.address))[0].endswith("listed /x")
        answer, refused = through([listed.address], request_for(unlisted.address))

    assert "403" in answer and refused == [unlisted.address] and not unlisted.seen


def test_a_listed_name_that_leads_to_this_machine_is_refused(monkeypatch):
    for name in ("https_proxy", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: resolve("127.0.0.1", *rest, **more))
    with serving("mine") as server:
        name = f"models.example.test:{server.server_port}"
        assert "403" in through([name], tunnel(name))[0] and not server.seen
        assert through([name, server.address], tunnel(name))[0].endswith("mine /x")


def test_the_networks_own_proxy_is_used(monkeypatch):
    with serving("outer") as outer:
        monkeypatch.setenv("https_proxy", f"http://{outer.address}")
        monkeypatch.setenv("no_proxy", "localhost")
        through(["*.example.test"], "CONNECT api.example.test:443 HTTP/1.1\r\n\r\n")

    assert outer.seen == ["api.example.test:443"]


@pytest.mark.parametrize(
    "nonsense", ["GET / HTTP/1.1\r\n\r\n", "hello\r\n\r\n", "CONNECT a:b HTTP/1.1\r\n\r\n"]
)
def test_nonsense_is_turned_away(nonsense):
    assert "400" in through([], nonsense)[0]


@pytest.mark.parametrize(
    ("entry", "address", "is_covered"),
    [
        (" Example.test. ", "example.test:443", True),
        ("https://example.test/v1", "example.test:443", True),
        ("http://example.test", "example.test:80", True),
        ("example.test", "example.test:22", False),
        ("example.test", "a.example.test:443", False),
        ("*.example.test", "a.b.example.test:443", True),
        ("*.example.test", "badexample.test:443", False),
        ("[::1]:8080", "[::1]:8080", True),
    ],
)
def test_what_an_entry_covers(entry, address, is_covered):
    assert parse_address(entry).covers(parse_address(address)) == is_covered


@pytest.mark.parametrize("entry", ["", "*", "*.com", "a b", "a:99999", "a.*.test"])
def test_an_entry_that_is_no_address_is_refused(entry):
    with pytest.raises(DwError, match="is not an address"):
        parse_address(entry)
