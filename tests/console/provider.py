"""A real OpenID Connect provider on loopback."""

import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import requests
from uv import find_uv_bin

from tests.support.live import eventually, free_port

# oidc-provider-mock 0.4.8 fails on Authlib 1.10, which the service uses. So it gets an environment of its own.
PACKAGES = ("--with", "authlib<1.10", "oidc-provider-mock")


@dataclass
class Provider:
    issuer: str

    def settings_for(self, address):
        """Register the console that is at this address, and return the content of its VARIANTRY_OIDC."""
        registration = {"redirect_uris": [f"{address}/sso/callback"]}
        client = requests.post(f"{self.issuer}/oauth2/clients", json=registration).json()
        groups = {"admin_groups": ["owners"], "viewer_groups": ["auditors", "analysts"]}
        return {
            "issuer": self.issuer,
            "client_id": client["client_id"],
            "client_secret": client["client_secret"],
        } | groups

    def set_user(self, subject, **claims):
        requests.put(f"{self.issuer}/users/{subject}", json=claims).raise_for_status()


@contextmanager
def running_provider():
    port = free_port()
    provider = Provider(f"http://127.0.0.1:{port}")
    command = [find_uv_bin(), "tool", "run", "--system-certs", "--python", sys.executable, *PACKAGES]
    options = ["--port", str(port), "--require-registration", "true", "--require-nonce", "true"]
    with subprocess.Popen(command + options) as process:

        def is_ready():
            assert process.poll() is None
            with suppress(requests.ConnectionError):
                return requests.get(f"{provider.issuer}/jwks").ok
            return False

        try:
            eventually(is_ready, seconds=180)
            yield provider
        finally:
            process.terminate()
