"""The parts run one by one, as in production: pinned TLS between them, and nginx in front."""

import hashlib
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.harness.ports import free_ports
from tests.harness.services import require
from tests.harness.stack import COMMAND

ROOT = Path(__file__).parents[2]


class Part:
    def __init__(self, command, env, log):
        self.env = env
        self.log = log
        self._command = command
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            env = {"PATH": os.environ["PATH"], **self.env}
            self.process = subprocess.Popen(self._command, env=env, stdout=log, stderr=log, start_new_session=True)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def close(self):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(15)
        self.kill()


def start_part(name, env, log):
    return Part([*COMMAND, name], env, log)


def run_command(env, *arguments):
    return subprocess.run(
        [*COMMAND, *arguments], env={"PATH": os.environ["PATH"], **env}, capture_output=True, text=True
    )


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url).is_success
    return False


class Certificate:
    def __init__(self, folder, name):
        key = ec.generate_private_key(ec.SECP256R1())
        subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now, now + timedelta(days=1))
        certificate = builder.sign(key, hashes.SHA256())
        self.fingerprint = hashlib.sha256(certificate.public_bytes(serialization.Encoding.DER)).hexdigest()
        self.pem = certificate.public_bytes(serialization.Encoding.PEM).decode()
        # The form that Terraform's tls provider writes.
        form = (
            serialization.Encoding.PEM,
            serialization.PrivateFormat.TraditionalOpenSSL,
            serialization.NoEncryption(),
        )
        self.key = key.private_bytes(*form).decode()
        (folder / f"{name}.crt").write_text(self.pem)
        (folder / f"{name}.key").write_text(self.key)
        self.env = {"CELLWRIGHT_TLS_CERT": f"{folder}/{name}.crt", "CELLWRIGHT_TLS_KEY": f"{folder}/{name}.key"}


def start_nginx(folder, port, replica_ports, idle_s=130):
    """With the configuration that infra/compose ships."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    require(program, "nginx")
    site = (ROOT / "infra" / "compose" / "nginx.conf").read_text()
    site = site.replace("listen 8700", f"listen 127.0.0.1:{port}").replace("130s", f"{idle_s}s")
    for number, replica in enumerate(replica_ports):
        site = site.replace(f"api-{number}:8700", f"127.0.0.1:{replica}")
    temporary = "".join(f"{kind}_temp_path {folder}; " for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    head = f"daemon off; master_process off; pid {folder}/nginx.pid; events {{ worker_connections 4096; }}"
    (folder / "nginx.conf").write_text(f"{head} http {{ {temporary}\n{site} }}")
    return Part([program, "-c", folder / "nginx.conf", "-e", "stderr"], {}, folder / "nginx.log")


class Cable:
    """A TCP path between two of our own ports, which can be cut."""

    def __init__(self, to_port):
        self.port = free_ports()
        self.is_cut = False
        self._to_port = to_port
        self._open = set()
        self._listener = socket.create_server(("127.0.0.1", self.port), backlog=256)
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.is_cut = True
        for end in list(self._open):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=[self._listener.accept()[0]], daemon=True).start()

    def _join(self, near):
        with near, suppress(OSError):
            if not self.is_cut:
                with socket.create_connection(("127.0.0.1", self._to_port)) as far:
                    (back := threading.Thread(target=self._copy, args=[far, near], daemon=True)).start()
                    self._copy(near, far)
                    back.join()

    def _copy(self, source, sink):
        self._open.add(source)
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            while data := source.recv(2**16):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
        self._open.discard(source)


def new_workspace(plane_env):
    made = run_command(plane_env, "admin", "create-workspace", "Test", "--json")
    assert made.returncode == 0, made.stderr
    return json.loads(made.stdout)
