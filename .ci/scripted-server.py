"""A server that misbehaves on request, for the interop tests and the benchmark. It listens on loopback.

usage: scripted-server.py CERTIFICATE KEY TLS_PORT NARROW_PORT PLAIN_PORT

The TLS port speaks HTTP/2, or HTTP/1.1 to a client that offers nothing else. The narrow port allows three streams on a
connection. A path names a method of HTTP2 or a case of `http1`. Most responses hold the number of their connection.
`/seen?id=X` says how many requests with that id the server has read and not refused, and `/received?id=X`
how many bytes of an early-answered body. On the plain port, `/listen` opens a TLS port for one test: see `listen`.
"""

import asyncio
import collections
import contextlib
import functools
import itertools
import resource
import socket
import ssl
import struct
import sys
import urllib.parse
import zlib

import h2.config
import h2.connection
import h2.events
import h2.exceptions
import h2.settings
from h2.errors import ErrorCodes
from hyperframe.frame import GoAwayFrame, RstStreamFrame

numbers = itertools.count(1)
seen = collections.Counter()
refusals = collections.Counter()
received = collections.Counter()
releases = collections.defaultdict(asyncio.Event)
listeners = []


def parse(target):
    url = urllib.parse.urlsplit(target)
    return url.path.strip("/").replace("-", "_"), dict(urllib.parse.parse_qsl(url.query))


def reset(writer):
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    writer.transport.abort()


def large_head(query):
    return [(f"x-field-{index}", "v" * int(query["size"])) for index in range(int(query["fields"]))]


def handshake(writer):
    return "resumed" if writer.get_extra_info("ssl_object").session_reused else "full"


class HTTP2:
    def __init__(self, writer, streams):
        self.number = next(numbers)
        self.writer = writer
        self.limit = streams
        self.requests = {}
        self.tasks = {}
        self.echoes = {}
        self.early_ids = {}
        self.late_resets = {}
        self.is_mute = False
        self.last_accepted = None
        self.window_grew = asyncio.Event()
        self.h2 = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False, header_encoding="utf-8"))
        self.h2.local_settings = h2.settings.Settings(
            client=False, initial_values={h2.settings.SettingCodes.MAX_CONCURRENT_STREAMS: streams})
        self.h2.initiate_connection()
        self.flush()
        # The library would end the connection over a stream too many, where a real server refuses that stream.
        self.h2.local_settings = h2.settings.Settings(client=False)

    async def serve(self, reader):
        try:
            while data := await reader.read(1 << 16):
                for event in [] if self.is_mute else self.h2.receive_data(data):
                    self.handle(event)
                self.flush()
        finally:
            for task in list(self.tasks.values()):
                task.cancel()

    def handle(self, event):
        stream = getattr(event, "stream_id", 0)
        if self.last_accepted is not None and stream > self.last_accepted:
            return
        if isinstance(event, h2.events.RequestReceived):
            name, query = parse(dict(event.headers)[":path"])
            if len(self.requests) + len(self.tasks) >= self.limit:
                self.h2.reset_stream(stream, ErrorCodes.REFUSED_STREAM)
            elif name == "early":
                self.early(stream, query)
            elif name == "echo":
                self.h2.send_headers(stream, [(":status", "200")])
                self.echoes[stream] = asyncio.Queue()
                self.tasks[stream] = asyncio.create_task(self.run(stream, name, query))
            else:
                self.requests[stream] = (name, query)
        elif isinstance(event, (h2.events.DataReceived, h2.events.StreamEnded)) and stream in self.echoes:
            self.echoes[stream].put_nowait(event)
        elif isinstance(event, h2.events.DataReceived):
            received[self.early_ids.get(stream)] += len(event.data)
            self.h2.acknowledge_received_data(event.flow_controlled_length, stream)
        elif isinstance(event, h2.events.StreamEnded) and stream in self.late_resets:
            for code in self.late_resets.pop(stream):
                self.writer.write(RstStreamFrame(stream, error_code=int(code)).serialize())
        elif isinstance(event, h2.events.StreamEnded) and stream in self.requests:
            self.tasks[stream] = asyncio.create_task(self.run(stream, *self.requests.pop(stream)))
        elif isinstance(event, h2.events.StreamReset):
            self.requests.pop(stream, None)
            if stream in self.tasks:
                self.tasks.pop(stream).cancel()
        elif isinstance(event, h2.events.WindowUpdated):
            self.window_grew.set()

    async def run(self, stream, name, query):
        with contextlib.suppress(h2.exceptions.ProtocolError, OSError):
            if self.last_accepted is None or stream <= self.last_accepted:
                seen[query.get("id")] += name not in ("seen", "refuse", "release")
                await getattr(self, name)(stream, query)
                self.flush()
        self.tasks.pop(stream, None)

    def flush(self):
        if not self.is_mute and not self.writer.is_closing():
            self.writer.write(self.h2.data_to_send())

    def respond(self, stream, body, status=200):
        self.h2.send_headers(stream, [(":status", str(status))])
        self.h2.send_data(stream, str(body).encode(), end_stream=True)

    def go_away(self, last):
        self.last_accepted = last
        self.flush()
        self.writer.write(GoAwayFrame(last_stream_id=last).serialize())

    async def send(self, stream, data):
        while data:
            while (room := min(self.h2.local_flow_control_window(stream), self.h2.max_outbound_frame_size)) <= 0:
                self.window_grew.clear()
                await self.window_grew.wait()
            self.h2.send_data(stream, data[:room])
            data = data[room:]
            self.flush()
            await self.writer.drain()
            await asyncio.sleep(0)

    def early(self, stream, query):
        """Answers before the body, and asks the client to stop sending it (RFC 9113 §8.1), or reads on."""
        if "cut" in query:
            self.h2.send_headers(stream, [(":status", query["status"])])
            self.h2.send_data(stream, b"ear")
            self.h2.reset_stream(stream, int(query["cut"]))
            return
        self.respond(stream, "early", int(query["status"]))
        self.flush()
        self.early_ids[stream] = query.get("id")
        if "closes" in query:
            self.writer.close()
        elif "late" in query:
            # These resets arrive as if they had crossed the body's last frame.
            self.late_resets[stream] = query["late"].split(",")
        elif "reads" not in query:
            self.h2.reset_stream(stream, ErrorCodes.NO_ERROR)

    async def echo(self, stream, query):
        """Sends each piece of the body back as it comes, and takes more only then."""
        while isinstance(event := await self.echoes[stream].get(), h2.events.DataReceived):
            await self.send(stream, event.data)
            self.h2.acknowledge_received_data(event.flow_controlled_length, stream)
            self.flush()
        self.h2.end_stream(stream)

    async def ok(self, stream, query):
        await asyncio.sleep(float(query.get("delay", 0)))
        self.respond(stream, self.number)

    async def seen(self, stream, query):
        self.respond(stream, seen[query["id"]])

    async def refuse(self, stream, query):
        """Refuses a request so many times, by GOAWAY or by REFUSED_STREAM, and then takes it."""
        refusals[query["id"]] += 1
        if refusals[query["id"]] > int(query.get("times", 1)):
            seen[query["id"]] += 1
            self.respond(stream, self.number)
        elif query.get("by") == "reset":
            self.h2.reset_stream(stream, ErrorCodes.REFUSED_STREAM)
        else:
            self.go_away(max(stream - 2, 0))

    async def read_and_close(self, stream, query):
        self.writer.close()

    async def read_and_reset(self, stream, query):
        reset(self.writer)

    async def read_and_go_away(self, stream, query):
        self.go_away(stream)
        self.writer.close()

    async def read_and_reset_stream(self, stream, query):
        self.h2.reset_stream(stream, int(query["code"]))

    async def cut(self, stream, query):
        """Ends the connection in the middle of so many responses with this id, and then answers whole."""
        self.h2.send_headers(stream, [(":status", "200")])
        self.h2.send_data(stream, b"first half, ")
        if seen[query["id"]] > int(query["times"]):
            return self.h2.send_data(stream, b"second half", end_stream=True)
        self.flush()
        await asyncio.sleep(0.1)
        await getattr(self, "read_and_" + query["by"])(stream, query)

    async def unfinished(self, stream, query):
        """Resets the stream with NO_ERROR in the middle of a body that has no length and may be cached."""
        self.h2.send_headers(stream, [(":status", "200"), ("cache-control", "max-age=600")])
        self.h2.send_data(stream, b"first half, ")
        self.flush()
        await asyncio.sleep(float(query["delay"]))
        self.h2.reset_stream(stream, ErrorCodes.NO_ERROR)

    async def large_head(self, stream, query):
        # Huffman coding takes Python long enough to hold up other connections.
        self.h2.encoder.encode = functools.partial(self.h2.encoder.encode, huffman=False)
        self.h2.send_headers(stream, [(":status", "200"), *large_head(query)], end_stream=True)

    async def handshake(self, stream, query):
        """Says whether the TLS session was resumed, and takes no more requests on this connection."""
        self.go_away(stream)
        self.respond(stream, handshake(self.writer))

    async def held(self, stream, query):
        """Answers after a `/release` with the same id. With `head=1` it sends the head at once."""
        if "head" not in query:
            await releases[query["id"]].wait()
        self.h2.send_headers(stream, [(":status", "200")])
        self.flush()
        await releases[query["id"]].wait()
        self.h2.send_data(stream, str(self.number).encode(), end_stream=True)

    async def release(self, stream, query):
        releases[query["id"]].set()
        self.respond(stream, self.number)

    async def mute_once(self, stream, query):
        """The connection of the first request with this id falls silent for good."""
        await (self.mute if seen[query["id"]] == 1 else self.ok)(stream, query)

    async def mute(self, stream, query):
        """The whole connection falls silent for good."""
        self.is_mute = True

    async def hang(self, stream, query):
        await asyncio.Event().wait()

    async def second_time(self, stream, query):
        """Answers only once it has left so many requests with this id unanswered."""
        if seen[query["id"]] <= int(query["count"]):
            await self.hang(stream, query)
        self.respond(stream, self.number)

    async def ticks(self, stream, query):
        self.h2.send_headers(stream, [(":status", "200"), ("content-type", "text/event-stream")])
        while True:
            await self.send(stream, f"retry: 1\ndata: {self.number}\n\n".encode())
            await asyncio.sleep(float(query.get("every", 0.02)))

    async def last_tick(self, stream, query):
        """Sends one event, and takes no more requests on this connection."""
        self.go_away(stream)
        self.h2.send_headers(stream, [(":status", "200"), ("content-type", "text/event-stream")])
        self.h2.send_data(stream, f"retry: 1\ndata: {self.number}\n\n".encode(), end_stream=True)

    async def flood(self, stream, query):
        self.h2.send_headers(stream, [(":status", "200"), ("x-connection", str(self.number))])
        for _ in range(int(query["megabytes"]) * 64):
            await self.send(stream, bytes(1 << 14))
        self.h2.end_stream(stream)

    async def bomb(self, stream, query):
        """So many megabytes of zeros, gzipped once."""
        self.h2.send_headers(stream, [(":status", "200"), ("content-encoding", "gzip")])
        member = zlib.compress(bytes(1 << 20), wbits=31)
        await self.send(stream, memoryview(member * int(query["megabytes"])))
        self.h2.end_stream(stream)


async def http1(reader, writer):
    number = next(numbers)

    def respond(status, body, headers=""):
        writer.write(f"HTTP/1.1 {status} -\r\nContent-Length: {len(str(body))}\r\n{headers}\r\n{body}".encode())

    while True:
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().strip().split("\r\n")
        headers = dict(line.split(": ", 1) for line in lines if ": " in line)
        name, query = parse(first.split()[1])
        length = int(headers.get("content-length", 0))
        if name == "too_large":
            # Hanging up with the body unread sends a reset.
            respond(413, "too large", "Connection: close\r\n")
            return reset(writer)
        if name == "no_expectations" and "expect" in headers:
            return respond(417, "", "Connection: close\r\n")
        if name == "hang_up":
            return await reader.read(1)
        if name == "accepted":
            respond(202, "early")
            if "closes" in query:
                return await reader.read(1)
            while size := int(await reader.readline(), 16):
                await reader.readexactly(size + 2)
                received[query["id"]] += size
            await reader.readline()
            continue
        if name == "early":
            if "chunked" in query:
                writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nearly\r\n0\r\n\r\n")
            else:
                respond(query["status"], "early")
            while await reader.read(1 << 16):
                pass
            return
        if name == "echo":
            writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            size = None
            while size != 0:
                size = int(line := await reader.readline(), 16)
                writer.write(line + await reader.readexactly(size + 2))
                await writer.drain()
            continue
        await reader.readexactly(length)
        if name == "idle":
            writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n\n\r\n")
            return await reader.read()
        if name == "until_close":
            stated = "Content-Length: 4\r\n" if "length" in query else ""
            writer.write(f"HTTP/1.1 200 OK\r\nConnection: close\r\n{stated}\r\nbody".encode())
            # Aborting sends no close_notify.
            return None if "notify" in query else writer.transport.abort()
        if name == "handshake":
            return respond(200, handshake(writer), "Connection: close\r\n")
        if name == "listen":
            respond(200, listen(query))
        elif name == "received":
            respond(200, received[query["id"]])
        elif name == "large_head":
            respond(200, "", "".join(f"{field}: {value}\r\n" for field, value in large_head(query)))
        elif name == "keep_alive":
            respond(200, number, f"Keep-Alive: timeout={query['timeout']}, max=100\r\n")
        else:
            await asyncio.sleep(float(query.get("delay", 0)))
            respond(200, number, f"X-Received: {length}\r\n")


def handler(streams):
    async def serve(reader, writer):
        tls = writer.get_extra_info("ssl_object")
        with contextlib.suppress(OSError, EOFError, ValueError, h2.exceptions.ProtocolError):
            if tls and tls.selected_alpn_protocol() == "h2":
                await HTTP2(writer, streams).serve(reader)
            else:
                await http1(reader, writer)
        writer.close()

    return serve


def tls_context(protocols):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*sys.argv[1:3])
    context.set_alpn_protocols(protocols)
    return context


def listen(query):
    """Opens a TLS port and returns its number.

    `alpn` is its one protocol, `streams` its limit for a connection, and `tls=1.2` its latest version. `hang_up` lists
    the connections, counted from 1, that it ends after the ClientHello: with a reset if `by=reset`.
    """
    loop = asyncio.get_running_loop()
    context = tls_context([query.get("alpn", "h2")])
    if query.get("tls") == "1.2":
        context.maximum_version = ssl.TLSVersion.TLSv1_2
    serve = handler(int(query.get("streams", 100)))
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listener.setblocking(False)

    async def greet(client, count):
        with contextlib.suppress(OSError):
            if str(count) not in query.get("hang_up", "").split(","):
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                protocol = asyncio.StreamReaderProtocol(asyncio.StreamReader(), serve)
                return await loop.connect_accepted_socket(lambda: protocol, client, ssl=context)
            with client:
                await loop.sock_recv(client, 1 << 16)
                if query.get("by") == "reset":
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    async def accept():
        async with asyncio.TaskGroup() as group:
            for count in itertools.count(1):
                client, _ = await loop.sock_accept(listener)
                group.create_task(greet(client, count))

    listeners.append(asyncio.create_task(accept()))
    return listener.getsockname()[1]


async def main(tls_port, narrow_port, plain_port):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    context = tls_context(["h2", "http/1.1"])
    for port, tls, streams in [(tls_port, context, 100), (narrow_port, context, 3), (plain_port, None, 0)]:
        await asyncio.start_server(handler(streams), "127.0.0.1", int(port), ssl=tls, backlog=1024)
    await asyncio.Event().wait()


asyncio.run(main(*sys.argv[3:]))
