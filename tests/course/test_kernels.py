import asyncio
import time

from ucqlab.course.kernels import Kernels


def test_a_reply_is_not_lost_when_a_widget_is_answered_at_the_same_moment():
    async def exchange():
        manager = Kernels().manager()
        await manager.start_kernel()
        client = manager.client()
        client.start_channels()
        try:
            await client.wait_for_ready(timeout=120)
            client.execute("import time; time.sleep(0.2)")
            reply = asyncio.create_task(client.shell_channel.get_msg())
            await asyncio.sleep(0.05)
            time.sleep(1)  # the reply arrives while the loop is busy
            client.shell_channel.send(client.session.msg("comm_msg", {"comm_id": "", "data": {}}))
            return await asyncio.wait_for(reply, 20)
        finally:
            client.stop_channels()
            await manager.shutdown_kernel(now=True)

    assert asyncio.run(exchange())["content"]["status"] == "ok"
