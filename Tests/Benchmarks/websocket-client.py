"""The benchmark's work on Python's websockets client. It prints its CPU and wall seconds, without those of starting.

Usage: websocket-client.py receive|trips URL COUNT plain|compressed
"""

import asyncio
import sys
import time

from websockets.asyncio.client import connect


async def main(work, url, count, compression):
    cpu, wall = time.process_time(), time.perf_counter()
    options = dict(compression="deflate" if compression == "compressed" else None, proxy=None)
    done = 0
    async with connect(url, **options) as socket:
        if work == "receive":
            async for _ in socket:
                done += 1
        else:
            while done < int(count):
                await socket.send("a" * 100)
                await socket.recv()
                done += 1
    assert done == int(count)
    print(time.process_time() - cpu, time.perf_counter() - wall, 0)


asyncio.run(main(*sys.argv[1:]))
