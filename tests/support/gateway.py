"""A TCP relay on loopback that cuts a connection once it has been idle, as load balancers do."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class IdleCuttingGateway(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, upstream_url, idle_seconds):
        super().__init__(("127.0.0.1", 0), _Relay)
        self.upstream = ("127.0.0.1", int(upstream_url.rpartition(":")[2]))
        self.idle_seconds = idle_seconds
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.upstream) as upstream:
            other = {self.request: upstream, upstream: self.request}
            while ready := select.select(other, [], [], self.server.idle_seconds)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                other[ready[0]].sendall(data)
