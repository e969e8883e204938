#!/usr/bin/env python3
"""A TCP relay on loopback that delays each direction by half a round trip, for the interop tests and the benchmark.

usage: delay-relay.py TARGET_PORT RTT_MS

It prints the port that it listens on, and exits when its standard input closes. It delays data and the end of data.
The TCP handshake takes no time, and there is no loss and no limit on bandwidth.
"""

import asyncio
import collections
import os
import resource
import sys

# A direction stops reading while it holds this many bytes.
LIMIT = 32 << 20


class End(asyncio.Protocol):
    """One socket of a pair. What it reads goes to its peer when the delay has passed."""

    def __init__(self, delay, peer=None):
        self.delay = delay
        self.peer = peer
        self.loop = asyncio.get_running_loop()
        self.transport = None
        self.queue = collections.deque()
        self.held = 0
        self.timer = None
        self.is_writable = True
        self.has_ended = False

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.held += len(data)
        if self.held >= LIMIT:
            self.transport.pause_reading()
        self.hold(data)

    def eof_received(self):
        self.hold("end")
        return True

    def connection_lost(self, error):
        self.hold("close")
        self.resume_writing()

    def pause_writing(self):
        self.is_writable = False

    def resume_writing(self):
        self.is_writable = True
        if self.peer:
            self.peer.schedule()

    def hold(self, item):
        self.queue.append((self.loop.time() + self.delay, item))
        self.schedule()

    def schedule(self):
        if self.queue and not self.timer and self.peer and self.peer.is_writable:
            self.timer = self.loop.call_at(self.queue[0][0], self.deliver)

    def deliver(self):
        out = self.peer.transport
        while self.queue and self.queue[0][0] <= self.loop.time() and self.peer.is_writable:
            _, item = self.queue.popleft()
            if isinstance(item, bytes):
                self.held -= len(item)
                if not out.is_closing():
                    out.write(item)
            elif item == "close" or self.peer.has_ended:
                out.close()
                self.transport.close()
            else:
                self.has_ended = True
                try:
                    out.write_eof()
                except OSError:
                    out.close()
        if self.held < LIMIT:
            self.transport.resume_reading()
        self.timer = None
        self.schedule()


class Client(End):
    def __init__(self, delay, port):
        super().__init__(delay)
        self.connecting = self.loop.create_task(self.connect(port))

    async def connect(self, port):
        try:
            _, self.peer = await self.loop.create_connection(lambda: End(self.delay, self), "127.0.0.1", port)
            self.schedule()
        except OSError:
            self.transport.abort()


async def main(port, milliseconds):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    loop = asyncio.get_running_loop()
    delay = float(milliseconds) / 2000
    server = await loop.create_server(lambda: Client(delay, int(port)), "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    while await asyncio.to_thread(os.read, 0, 4096):
        pass


if len(sys.argv) != 3:
    sys.exit(__doc__)
asyncio.run(main(*sys.argv[1:]))
