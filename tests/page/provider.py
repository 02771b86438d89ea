"""An OIDC provider on loopback that signs one person in without asking, and is strict about the protocol."""

import base64
import hashlib
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

CLIENT = "the-page"


class Provider(ThreadingHTTPServer):
    def __init__(self, page_url):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.page_url = f"http://127.0.0.1:{self.server_port}", page_url
        self.sign_ins, self.grants, self.challenges = [], [], {}
        self.id_tokens, self.refresh_tokens = set(), set()
        self.lifetime = 3600
        # Replaces parts of what it sends the browser back with.
        self.answer = {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def authorize(self, query):
        expected = {"response_type": "code", "client_id": CLIENT, "code_challenge_method": "S256"}
        assert query.items() >= (expected | {"redirect_uri": f"{self.page_url}/"}).items()
        self.sign_ins.append(query)
        code = secrets.token_hex(8)
        self.challenges[code] = query["code_challenge"]
        return f"{query['redirect_uri']}?{urlencode({'code': code, 'state': query['state']} | self.answer)}"

    def grant(self, form):
        self.grants.append(form["grant_type"])
        if form["grant_type"] == "refresh_token":
            is_valid = form["refresh_token"] in self.refresh_tokens
            self.refresh_tokens.discard(form["refresh_token"])
        else:
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
            is_valid = self.challenges.pop(form["code"], None) == proof.decode()
        if not is_valid or form["client_id"] != CLIENT:
            return 400, {"error": "invalid_grant"}
        tokens = {name: secrets.token_hex(8) for name in ("access_token", "refresh_token")}
        claims = json.dumps({"sub": "dpo@example.org", "cognito:groups": ["reviewer"]}).encode()
        tokens["id_token"] = f"e30.{base64.urlsafe_b64encode(claims).decode()}.{secrets.token_hex(8)}"
        self.id_tokens.add(tokens["id_token"])
        self.refresh_tokens.add(tokens["refresh_token"])
        return 200, tokens | {"expires_in": self.lifetime}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(302, {"Location": self.server.authorize(dict(parse_qsl(urlsplit(self.path).query)))})

    def do_POST(self):
        status, body = self.server.grant(dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())))
        self._reply(status, {"Access-Control-Allow-Origin": self.server.page_url}, json.dumps(body).encode())

    def _reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
