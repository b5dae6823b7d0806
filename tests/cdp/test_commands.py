import json

import pytest

from cellwright_node.session.cdp_commands import CloseSession, Forward, Refuse, judge


def verdict(text):
    return judge(text.encode(), "/ours")


def forwarded(command):
    return json.loads(verdict(json.dumps(command)).message)


def test_an_ordinary_command_passes_byte_for_byte():
    text = '{"id":1,  "method":"Runtime.evaluate","params":{"expression":"é"}}'
    assert verdict(text).message == text.encode()


def test_half_a_surrogate_pair_survives():
    assert (
        forwarded({"id": 1, "method": "Input.insertText", "params": {"text": "\ud83d"}})["params"]["text"] == "\ud83d"
    )


def test_a_context_can_neither_die_with_its_socket_nor_leave_the_proxy():
    params = {"disposeOnDetach": True, "proxyServer": "direct://", "proxyBypassList": "*"}
    assert forwarded({"id": 1, "method": "Target.createBrowserContext", "params": params})["params"] == {}


@pytest.mark.parametrize("method", ["Browser.setDownloadBehavior", "Page.setDownloadBehavior"])
def test_downloads_go_to_our_folder(method):
    params = forwarded({"id": 1, "method": method, "params": {"behavior": "allow", "downloadPath": "/theirs"}})[
        "params"
    ]
    assert (params["behavior"], params["downloadPath"]) == ("allowAndName", "/ours")


def test_an_escape_does_not_hide_a_method():
    assert isinstance(verdict('{"id":1,"method":"Browser\\u002eclose"}'), CloseSession)


def test_the_browser_never_sees_a_repeated_method():
    result = verdict('{"id":1,"method":"Browser.close","method":"Browser.getVersion"}')
    assert isinstance(result, Forward)
    assert b"close" not in result.message


def test_nested_commands_follow_the_same_rules():
    def nest(command):
        return {"id": 1, "method": "Target.sendMessageToTarget", "params": {"message": json.dumps(command)}}

    inner = {"id": 2, "method": "Target.createBrowserContext", "params": {"proxyServer": "direct://"}}
    assert "direct" not in json.dumps(forwarded(nest(nest(inner))))
    assert isinstance(verdict(json.dumps(nest({"id": 2, "method": "Browser.close"}))), Refuse)


@pytest.mark.parametrize(
    "text", ["", "[]", '{"id":1}', '{"id":1,/* c */"method":"Browser.close"}', "[" * 100_000], ids=range(5)
)
def test_what_we_cannot_read_does_not_reach_the_browser(text):
    assert "error" in json.loads(verdict(text).reply)
