"""The embedded server's broker: kombu's queue in memory, with a consumer that blocks rather than polls."""

from kombu.transport import memory


class Channel(memory.Channel):
    def _get_many(self, queues: list[str], timeout: float | None = None) -> None:
        [queue] = queues
        self.connection._deliver(self._queue_for(queue).get(timeout=timeout), queue)


class Transport(memory.Transport):
    Channel = Channel
    polling_interval = 0
