"""A network between Behalf and the tests' PostgreSQL, which can fail at a chosen moment."""

import asyncio
from contextlib import asynccontextmanager, suppress

import sqlalchemy as sa


@asynccontextmanager
async def relayed(shop, *, silent_after):
    """Once Behalf has sent these bytes, it gets no more answers."""
    direct = shop.url
    url = sa.make_url(direct)

    async def relay(from_client, to_client):
        from_server, to_server = await asyncio.open_connection(url.host, url.port)
        is_silent = False

        async def pump(reader, writer):
            nonlocal is_silent
            with suppress(ConnectionError):
                while chunk := await reader.read(2**16):
                    is_silent |= silent_after in chunk
                    if writer is to_server or not is_silent:
                        writer.write(chunk)
            writer.close()

        await asyncio.gather(pump(from_client, to_server), pump(from_server, to_client))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        shop.url = str(url.set(port=server.sockets[0].getsockname()[1]))
        yield
    shop.url = direct
