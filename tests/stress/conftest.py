import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import howsure as hs


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """The cache goes to the working folder, and no real key or proxy may take part."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


class Chat(ThreadingHTTPServer):
    """A chat endpoint on loopback. `reply` maps a prompt to a text, or to status, body, headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.requests = f"http://127.0.0.1:{self.server_port}/v1", []
        self.reply = lambda prompt: "positive" if "good" in prompt else "negative"
        self.request = threading.local()

    def endpoint(self, **settings):
        return hs.stress.Endpoint(self.url, "chat", **settings)

    @property
    def prompts(self):
        return [each["messages"][-1]["content"] for each in self.requests]

    def handle_error(self, *_):
        """A client that has timed out has hung up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.request.body = body
        self.server.requests.append(body | {"path": self.path, "headers": dict(self.headers)})
        said = self.server.reply(body["messages"][-1]["content"])
        if isinstance(said, str):
            said = 200, json.dumps({"choices": [{"message": {"content": said}}]}), {}
        status, text, headers = said
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(text.encode())}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def chat():
    with Chat() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
