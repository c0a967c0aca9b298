"""A proxy between the client and the real service, which fails in whatever way a test chooses."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests


class Relay(ThreadingHTTPServer):
    """`faults` has a function for each of the next calls, and `fault` is for those after them."""

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Call)
        self.target, self.url = target, f"http://127.0.0.1:{self.server_port}"
        self.faults, self.fault, self.bodies, self.release = [], Call.pass_on, [], threading.Event()


class Call(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        fault = self.server.faults.pop(0) if self.server.faults else self.server.fault
        self.server.bodies.append(self.body)
        with suppress(ConnectionError):
            fault(self)

    def forward(self):
        headers = {"Authorization": self.headers["Authorization"]}
        return requests.post(self.server.target + self.path, self.body, headers=headers, timeout=60)

    def answer(self, status, content=b"<html>A proxy's page</html>"):
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Location", self.server.url + self.path)
        self.end_headers()
        self.wfile.write(content)

    def pass_on(self):
        reply = self.forward()
        self.answer(reply.status_code, reply.content)

    def hang_up(self):
        pass

    def hang(self):
        self.server.release.wait()

    def store_and_hang(self):
        self.forward()
        self.hang()

    def trickle(self):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000000\r\n\r\n")
        while not self.server.release.wait(0.02):
            self.wfile.write(b" ")

    def log_message(self, *_arguments):
        pass


def answering(status):
    return lambda call: call.answer(status)


@contextmanager
def running_relay(target):
    with Relay(target) as relay:
        threading.Thread(target=relay.serve_forever, args=(0.01,)).start()
        try:
            yield relay
        finally:
            relay.release.set()
            relay.shutdown()
