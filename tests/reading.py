"""Reading bytes as if they were a file."""

import io

from tsheg_pipelines.read.formats import read_stream
from tsheg_schemas.settings import InputSettings


class Trickle(io.BytesIO):
    """It gives at most `chunk` bytes at a time, as a pipe may."""

    def __init__(self, content, chunk):
        super().__init__(content)
        self.chunk = chunk

    def readinto(self, buffer):
        return super().readinto(memoryview(buffer)[: self.chunk])


def read(name, content, chunk=None, **settings):
    stream = Trickle(content if isinstance(content, bytes) else content.encode(), chunk)
    return list(read_stream(stream, name, InputSettings(**settings)))


def outcomes(name, content, **settings):
    """Each record's text, or its reason."""
    return [getattr(record, "reason", record.text) for record in read(name, content, **settings)]
