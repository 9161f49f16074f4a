"""What one stream's frames share: the parts of a large one, and large shapes."""

from collections.abc import Iterator

from physd import v1
from physd._errors import Error
from physd._messages import detach


class FrameReader:
    """It must see every frame of one stream, in order, whether or not anyone wants the frame."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []
        self._shapes: dict[int, v1.Shape] = {}

    def read(self, response: v1.ExchangeResponse) -> Iterator[v1.Reply | v1.Frame]:
        """Yields its replies and whole frames, with their shapes filled in."""
        for output in response.outputs:
            if output.HasField("frame"):
                yield self._resolve(output.frame)
            elif output.HasField("reply"):
                yield output.reply
        if response.HasField("frame_part"):
            self._parts.append(response.frame_part.data)
            if response.frame_part.last:
                data, self._parts = b"".join(self._parts), []
                yield self._resolve(v1.Frame.FromString(data))

    def _resolve(self, frame: v1.Frame) -> v1.Frame:
        for shared in frame.shared_shapes:
            self._shapes[shared.key] = kept = detach(shared)
            kept.key = 0
        for shape in (*frame.shapes.values(), *(collider.shape for collider in frame.colliders)):
            if shape.key:
                self._fill(shape)
        for key in frame.forgotten_shapes:
            self._shapes.pop(key, None)
        frame.ClearField("shared_shapes")
        frame.ClearField("forgotten_shapes")
        return frame

    def _fill(self, shape: v1.Shape) -> None:
        if shape.WhichOneof("kind") is None:
            if shape.key not in self._shapes:
                raise Error(f"a frame refers to shape {shape.key}, which was never sent")
            shape.CopyFrom(self._shapes[shape.key])
        shape.key = 0
