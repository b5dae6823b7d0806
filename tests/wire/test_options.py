import pytest
from pydantic import ValidationError

from cellwright.options import SessionArguments
from cellwright_wire.hosts import normalize_url
from cellwright_wire.problems import invalid_request
from cellwright_wire.sessions import Proxy, SessionOptions


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("example.com", "https://example.com"),
        (" example.com:8443/a?b=c:d ", "https://example.com:8443/a?b=c:d"),
        ("localhost:3000", "http://localhost:3000"),
        ("127.0.0.1:3000/x", "http://127.0.0.1:3000/x"),
        ("[::1]:3000", "http://[::1]:3000"),
        ("//example.com", "https://example.com"),
        ("HTTP://Example.com", "HTTP://Example.com"),
        ("About:Blank", "about:blank"),
    ],
)
def test_urls_as_typed(typed, meant):
    assert normalize_url(typed) == meant


@pytest.mark.parametrize(
    "typed",
    [
        "file:///etc/hostname",
        " FILE:/x",
        "javascript:void(0)",
        "java\nscript:alert(1)",
        "chrome://gpu",
        "view-source:http://a",
        "",
    ],
)
def test_only_the_web_can_be_opened(typed):
    with pytest.raises(ValidationError):
        SessionOptions(url=typed)


def test_locale_and_time_zone_as_typed():
    options = SessionOptions(locale=" pt_br.UTF-8", timezone="america/sao paulo", region=" EU-West ")
    assert (options.locale, options.timezone, options.region) == ("pt-BR", "America/Sao_Paulo", "eu-west")


def test_a_proxy_url_is_split():
    proxy = SessionOptions(proxy="SOCKS5H://ada:p%40ss@Proxy.example:1080").proxy
    assert proxy == Proxy(server="socks5://proxy.example:1080", username="ada", password="p@ss")


def test_an_error_never_quotes_a_proxy_password():
    with pytest.raises(ValidationError) as caught:
        SessionOptions(proxy="http://ada:hunter2/x@proxy.example:1")
    assert "hunter2" not in invalid_request(caught.value).detail


def test_the_sdk_names_every_option():
    assert {*SessionArguments.__annotations__, "url"} == set(SessionOptions.model_fields)
