"""The same routes on Python's websockets and on aiohttp, each with its default settings.

Usage: websocket-servers.py WEBSOCKETS_PORT AIOHTTP_PORT

/echo                 returns each message
/flood?count=&size=   sends that many binary messages, and closes
/close?code=          sends "bye", and closes with that code
/slow                 takes 1 ms for each message, and then returns it (websockets only)
/deaf                 sends "ready", and reads nothing (websockets only)
/fragments            sends one text message in three frames (aiohttp: in one)
/ping                 pings, and sends "answered" once the pong has come
/private              refuses with 401 unless the bearer token is "fresh"
"""

import asyncio
import random
import resource
import sys
from socket import SO_RCVBUF, SOL_SOCKET
from urllib.parse import parse_qsl, urlsplit

from aiohttp import WSMsgType, web
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

REFUSAL = "The token has expired"


def is_refused(path, headers):
    return path == "/private" and headers.get("Authorization") != "Bearer fresh"


def flood(query):
    message = random.Random(1).randbytes(int(query["size"]))
    return (message for _ in range(int(query["count"])))


def websockets_gate(connection, request):
    if is_refused(urlsplit(request.path).path, request.headers):
        return connection.respond(401, REFUSAL)


async def websockets_routes(socket):
    url = urlsplit(socket.request.path)
    query = dict(parse_qsl(url.query))
    try:
        if url.path == "/flood":
            for index, message in enumerate(flood(query)):
                await socket.send(message)
                # A send that finds room does not yield, and every other socket would wait for the whole flood.
                if index % 100 == 99:
                    await asyncio.sleep(0)
        elif url.path == "/close":
            await socket.send("bye")
            await socket.close(int(query["code"]), "done")
        elif url.path == "/fragments":
            await socket.send(["Grü", "ße ", "🍺"])
        elif url.path == "/ping":
            await (await socket.ping())
            await socket.send("answered")
        elif url.path == "/deaf":
            socket.transport.get_extra_info("socket").setsockopt(SOL_SOCKET, SO_RCVBUF, 1 << 16)
            socket.transport.pause_reading()
            await socket.send("ready")
            await socket.wait_closed()
        else:
            async for message in socket:
                if url.path == "/slow":
                    await asyncio.sleep(0.001)
                await socket.send(message)
    except ConnectionClosed:
        pass


async def aiohttp_routes(request):
    if is_refused(request.path, request.headers):
        return web.Response(status=401, text=REFUSAL)
    socket = web.WebSocketResponse(protocols=["v2"], autoping=request.path != "/ping")
    await socket.prepare(request)
    if request.path == "/flood":
        for message in flood(request.query):
            await socket.send_bytes(message)
    elif request.path == "/close":
        await socket.send_str("bye")
        await socket.close(code=int(request.query["code"]), message=b"done")
    elif request.path == "/fragments":
        await socket.send_str("Grüße 🍺")
    elif request.path == "/ping":
        await socket.ping(b"hello")
        answer = await socket.receive()
        if answer.type == WSMsgType.PONG and answer.data == b"hello":
            await socket.send_str("answered")
    else:
        async for message in socket:
            if message.type == WSMsgType.TEXT:
                await socket.send_str(message.data)
            elif message.type == WSMsgType.BINARY:
                await socket.send_bytes(message.data)
    await socket.close()
    return socket


def choose_protocol(connection, offered):
    return "v2" if "v2" in offered else None


async def main():
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    app = web.Application()
    app.router.add_get("/{path}", aiohttp_routes)
    runner = web.AppRunner(app)
    await runner.setup()
    options = dict(process_request=websockets_gate, select_subprotocol=choose_protocol)
    async with serve(websockets_routes, "127.0.0.1", int(sys.argv[1]), **options) as server:
        await web.TCPSite(runner, "127.0.0.1", int(sys.argv[2])).start()
        await server.serve_forever()


asyncio.run(main())
