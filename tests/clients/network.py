"""What can stand between a client and its daemon."""

import contextlib
import os
import socket
import subprocess
import threading
import time

from programs import ROOT


def port_of(address):
    return int(address.rpartition(":")[2])


class Relay:
    """Forwards TCP connections, and can cut or silence them."""

    def __init__(self, target):
        self.target = target
        self.sockets = []
        self.silent = set()
        self.silences_new = False
        self.forwarded_bytes = 0
        self.lock = threading.Lock()
        self.listen(0)

    def listen(self, port):
        self.listener = socket.create_server(("127.0.0.1", port))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.acceptor = threading.Thread(target=self.accept, daemon=True)
        self.acceptor.start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                try:
                    self.forward(near)
                except OSError:
                    near.close()

    def forward(self, near):
        with self.lock:
            far = socket.create_connection(("127.0.0.1", port_of(self.target)))
            self.sockets += [near, far]
            if self.silences_new:
                self.silent |= {near, far}
            for ends in ((near, far), (far, near)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self.pump, args=ends, daemon=True).start()

    def pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if source not in self.silent:
                    self.forwarded_bytes += len(data)
                    sink.sendall(data)

    def lose_replies(self):
        """Drops what the daemon sends on the open connections. Requests still reach it."""
        with self.lock:
            self.silent |= set(self.sockets[1::2])

    def silence(self, new_connections):
        """Drops all that the open connections carry from now on, and closes none."""
        with self.lock:
            self.silent |= set(self.sockets)
            self.silences_new = new_connections

    @contextlib.contextmanager
    def cut(self):
        """Ends every connection, and holds new ones back until the block ends."""
        with self.lock:
            for end in self.sockets:
                with contextlib.suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
                end.close()
            self.sockets.clear()
            yield

    def drop(self):
        """Ends every connection."""
        with self.cut():
            pass

    @contextlib.contextmanager
    def down(self):
        """Ends every connection, and refuses new ones until the block ends."""
        self.close()
        try:
            yield
        finally:
            self.listen(port_of(self.address))

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.acceptor.join()
        with self.cut():
            self.listener.close()


@contextlib.contextmanager
def proxy(daemons, folder):
    """Runs the fleet's HAProxy, and gives its address."""
    shards = folder / "shards"
    lines = [f"127.0.0.1 {port_of(each.address)} {port_of(each.url)}\n" for each in daemons]
    shards.write_text("".join(lines))
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in held]
    settings = dict(zip(["PROXY_LISTEN", "PROXY_HTTP", "PROXY_STATUS"], addresses))
    command = [ROOT / "deploy/chart/proxy/run", shards]
    with subprocess.Popen(command, env=os.environ | settings) as process:
        try:
            while not listens(addresses[0]):
                assert process.poll() is None, "the proxy did not start"
                time.sleep(0.02)
            yield addresses[0]
        finally:
            process.terminate()


def listens(address):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port_of(address))) == 0
