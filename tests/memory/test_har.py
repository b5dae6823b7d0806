import json

from aiohttp import web


def test_it_has_headers_but_no_credential(client, api, site):
    async def answer(_request):
        return web.json_response(
            {}, headers={"Cache-Control": "no-store", "X-Session": "s3cret", "Set-Cookie": "a=s3cret"}
        )

    moved = site.redirect(site.route(answer, "/api") + "#s3cret")
    headers = {"Authorization": "Bearer s3cret", "X-Own": "s3cret", "Accept": "application/json"}
    page = site.page(f"<script>fetch('{moved}', {{headers: {json.dumps(headers)}}}).then(r => r.text())</script>")
    with client.sessions.create(page, tier="shared") as session:
        pass
    har = client.recordings.har(session.id)
    assert b"s3cret" not in har
    entries = {entry["request"]["url"]: entry for entry in json.loads(har)["log"]["entries"]}
    assert entries[moved]["response"]["redirectURL"] == f"{site.origin}/api"
    request, response = entries[moved]["request"], entries[f"{site.origin}/api"]["response"]
    sent, received = ({one["name"].lower(): one["value"] for one in side["headers"]} for side in (request, response))
    assert (sent["accept"], sent["authorization"]) == ("application/json", "[redacted]")
    assert (received["cache-control"], received["x-session"]) == ("no-store", "[redacted]")
    assert (response["content"]["mimeType"], response["httpVersion"]) == ("application/json", "http/1.1")
    assert "http" not in api.get(f"{session.path}/network").json()["data"][0]
