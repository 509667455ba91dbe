"""A real sshd on loopback, with its own keys and configuration. Nothing reads or writes ~/.ssh."""

import getpass
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

HOST = "box"


def make_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path


@dataclass
class Sshd:
    folder: Path
    port: int

    @property
    def home(self):
        """What the remote side takes for its home folder."""
        return self.folder / "home"

    def config(self, name="config", key="client", host_key="host", port=None):
        """Writes an SSH config in which HOST is this server. With no `host_key` it is unknown."""
        known = self.folder / f"{name}.known_hosts"
        public = host_key and (self.folder / f"{host_key}.pub").read_text()
        known.write_text(f"{HOST} {public}" if public else "")
        path = self.folder / name
        path.write_text(
            f"""Host *
                HostName 127.0.0.1
                HostKeyAlias {HOST}
                Port {port or self.port}
                IdentityFile "{self.folder / key}"
                IdentitiesOnly yes
                IdentityAgent none
                UserKnownHostsFile "{known}"
                GlobalKnownHostsFile /dev/null
            """
        )
        return path


@contextmanager
def running(folder):
    """It admits the current user alone, with the key `client`; `stranger` is another key."""
    binary = shutil.which("sshd")
    assert binary, "sshd is not installed; run tools/setup.sh test"
    for name in ("host", "client", "stranger"):
        make_key(folder / name)
    (folder / "home").mkdir()
    (folder / "sshd_config").write_text(
        f"""HostKey "{folder}/host"
            AuthorizedKeysFile "{folder}/client.pub"
            AllowUsers {getpass.getuser()}
            AuthenticationMethods publickey
            SetEnv "HOME={folder}/home"
            PermitUserRC no
            StrictModes no
        """
    )
    # As under inetd: the port is ours from the start, and each connection gets an sshd.
    command = [binary, "-i", "-f", folder / "sshd_config", "-E", folder / "sshd.log"]
    children = []

    def admit(client):
        with client:
            children.append(subprocess.Popen(command, stdin=client, stdout=client))

    try:
        with _listening(admit) as port:
            yield Sshd(folder, port)
    finally:
        for child in children:
            child.kill()
            child.wait()


@contextmanager
def _listening(handle):
    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=handle, args=[server.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield server.getsockname()[1]
        finally:
            server.shutdown(socket.SHUT_RDWR)


class Relay:
    """Counts what the server sends. After `limit` bytes it hangs up, or with `stalls` waits."""

    def __init__(self):
        self.port, self.received, self.limit, self.stalls = None, 0, None, False
        self.reached, self.released = threading.Event(), threading.Event()

    def _pump(self, source, sink, counts):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.received += counts * len(data)
                if counts and self.limit is not None and self.received > self.limit:
                    self.reached.set()
                    if not self.stalls:
                        break
                    self.released.wait()
                sink.sendall(data)
        for end in (source, sink):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@contextmanager
def relaying(target):
    """Forwards a port of its own to `target.port`, as a tunnel does."""
    relay = Relay()

    def connect(client):
        with client, socket.create_connection(("127.0.0.1", target.port)) as server:
            threading.Thread(target=relay._pump, args=[client, server, False], daemon=True).start()
            relay._pump(server, client, True)

    with _listening(connect) as relay.port:
        try:
            yield relay
        finally:
            relay.released.set()
