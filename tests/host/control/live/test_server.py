"""Who is let in, tried on a server of the test's own."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from beliefwire.control.live.server import serving
from beliefwire.errors import InputError

STOP = json.dumps({"command": "stop"})


class Source:
    def __init__(self):
        self.orders = []

    def picture(self, time_s):
        return {"secret": time_s}

    def order(self, command, name):
        self.orders.append(command)


@pytest.fixture(scope="module")
def served():
    with serving(source := Source()) as address:
        yield source, urlsplit(address)


def ask(url, path, body=None, **headers):
    connection = HTTPConnection(url.hostname, url.port, timeout=10)
    connection.request("GET" if body is None else "POST", path, body, headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_only_its_own_page_gives_commands(served):
    source, url = served
    own, order = f"http://{url.netloc}", url.path + "order"
    rebound = f"other.invalid:{url.port}"
    for path, headers in [
        ("/order", {"Origin": own}),
        ("/wrong/order", {"Origin": own}),
        (order, {}),
        (order, {"Origin": "null"}),
        (order, {"Origin": "http://other.invalid"}),
        (order, {"Origin": f"http://{url.hostname}:{url.port + 1}"}),
        (order, {"Origin": f"http://{rebound}", "Host": rebound}),
    ]:
        assert ask(url, path, STOP, **headers)[0] == 403
    assert ask(url, order + "?command=stop", Origin=own)[0] == 404
    assert [ask(url, order, body, Origin=own)[0] for body in ("", "[]", '{"command": 1}')] == [400] * 3
    assert not source.orders
    assert ask(url, order, STOP, Origin=own)[0] == 202 and source.orders == ["stop"]


def test_nothing_is_shown_without_the_token_or_under_another_name(served):
    _, url = served
    assert url.hostname == "127.0.0.1"
    assert ask(url, url.path + "picture?time_s=2") == (200, '{"secret": 2.0}')
    assert ask(url, url.path + "picture?time_s=nan") == (200, '{"secret": null}')
    assert [ask(url, path)[0] for path in ("/", "/picture", "//picture", url.path + "../server.py")] == [
        *[403] * 3,
        404,
    ]
    assert ask(url, url.path + "picture", Host=f"other.invalid:{url.port}")[0] == 403


def test_a_port_that_is_taken_is_named(served):
    with pytest.raises(InputError, match=f"port {served[1].port}"), serving(Source(), served[1].port):
        pass
