import json
import threading

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server


class Chat:
    def __init__(self):
        self.received, self.status = [], 200
        self.server = make_server("127.0.0.1", 0, Request.application(self.answer))
        self.setting = {"team": {"url": f"http://127.0.0.1:{self.server.port}/hooks/private", "secret": "s3cret"}}

    def answer(self, request):
        self.received.append((dict(request.headers), request.get_data()))
        return Response(status=self.status)

    def messages(self):
        return [json.loads(body) for _, body in self.received]


@pytest.fixture
def chat():
    chat = Chat()
    threading.Thread(target=chat.server.serve_forever, args=(0.01,)).start()
    yield chat
    chat.server.shutdown()
