"""An OAuth client that is written out step by step, so that a test can get each step wrong."""

import secrets
from urllib.parse import parse_qsl, urlencode, urlsplit

from authlib.oauth2.rfc7636 import create_s256_code_challenge

HOST = "browsers.example.com"
ISSUER = f"https://{HOST}"
CALLBACK = "https://assistant.example.com/callback"
BALANCED = {"Host": HOST, "X-Forwarded-Proto": "https"}
"""What a load balancer adds. Every request goes to a replica on loopback, and nothing dials these names."""


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


class Assistant:
    """Its requests go to one replica after the other."""

    def __init__(self, stack, person, client_id=None, **metadata):
        self._replicas = [stack.http("", replica) for replica in range(len(stack.replicas))]
        self.person, self.verifier = person, secrets.token_urlsafe(48)
        self.identity = {"client_id": client_id}
        if client_id is None:
            registered = self.register(**metadata).raise_for_status().json()
            self.identity = {name: registered[name] for name in ("client_id", "client_secret") if name in registered}

    def send(self, method, path, headers=None, **options):
        self._replicas.reverse()
        return self._replicas[0].request(method, path, headers=BALANCED | (headers or {}), **options)

    def register(self, **metadata):
        usual = {"client_name": "Helper", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        return self.send("POST", "/oauth/register", json=usual | metadata)

    def query(self, **changes):
        usual = {"response_type": "code", "client_id": self.identity["client_id"], "redirect_uri": CALLBACK}
        usual |= {"code_challenge": create_s256_code_challenge(self.verifier), "code_challenge_method": "S256"}
        return urlencode(usual | {"state": "s é", "resource": f"{ISSUER}/mcp"} | changes, doseq=True)

    def prompt(self, **changes):
        return self.person.post("/v1/oauth/prompt", json={"query": self.query(**changes)}, headers=BALANCED)

    def consent(self, scopes=("sessions:read", "sessions:write"), policy=None, **changes):
        body = {"query": self.query(**changes), "scopes": scopes, "policy": policy or {}}
        return self.person.post("/v1/oauth/consent", json=body, headers=BALANCED)

    def code(self, **options):
        return query_of(self.consent(**options).raise_for_status().json()["redirect_url"])["code"]

    def exchange(self, code, headers=None, **changes):
        form = {
            "grant_type": "authorization_code",
            "code": code,
            "code_verifier": self.verifier,
            "redirect_uri": CALLBACK,
        }
        return self.send("POST", "/oauth/token", headers, data=form | self.identity | changes)

    def sign_in(self, **options):
        return self.exchange(self.code(**options)).raise_for_status().json()

    def refresh(self, tokens, **changes):
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return self.send("POST", "/oauth/token", data=form | self.identity | changes)

    def call(self, tokens, tool="sessions", headers=None, **arguments):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        usual = {"Authorization": f"Bearer {tokens['access_token']}", "Accept": "application/json, text/event-stream"}
        return self.send("POST", "/mcp", usual | (headers or {}), json=body)
