"""faceLAB packets written at the offsets that an independent client reads, and their sender."""

import contextlib
import socket
import struct
import threading
import time

# An object's ID: where it starts, where its count of children is, that count, and where it ends.
OBJECTS = {
    9: (0, 8, 4, 333),
    10: (9, 35, 0, 36),
    11: (36, 94, 0, 95),
    15: (95, 99, 3, 224),
    12: (100, 137, 0, 138),
    13: (138, 186, 0, 187),
    14: (187, 223, 0, 224),
    19: (224, 228, 2, 333),
    17: (229, 274, 0, 275),
    29: (275, 332, 0, 333),
}
FIELDS = {
    "FRAME_NUM": (4, "I", 1),
    "EXPERIMENT_TIME": (13, "d", 0.5),
    "GMT_S": (21, "i", 1_300_000_000),
    "GMT_MS": (25, "H", 999),
    "DELAY": (27, "f", 0.125),
    "ANNOTATION_ID": (31, "i", -4),
    "HEAD_POS_X": (41, "f", 1.5),
    "HEAD_ROT_X": (53, "f", 2.5),
    "HEAD_CONF": (65, "f", 3.5),
    "HEAD_EYEBALL_R_X": (70, "f", 4.5),
    "RIGHT_EYE_CLOSE": (104, "f", 5.5),
    "LEFT_CLOS_CONF": (116, "f", 6.5),
    "BLINKING": (124, "B", 0),
    "PERCLOS": (133, "f", 7.5),
    "GAZE_QUAL_R": (142, "B", 3),
    "GAZE_ROT_R_Y": (159, "f", 8.5),
    "GAZE_QUAL_L": (163, "B", 2),
    "SACCADE": (185, "B", 1),
    "PUPIL_0": (191, "f", 9.5),
    "PUPIL_7": (219, "f", 10.5),
    "GAZE_ITEM_INDEX": (279, "i", 11),
    "GAZE_ITEM_NAME": (283, "8s", b"Screen"),
    "GAZE_ON_SCREEN": (291, "B", 1),
    "GAZE_WORLD_X": (292, "f", 12.5),
    "GAZE_PLANE_X": (304, "f", 13.5),
    "GAZE_PIXEL_X": (312, "i", 250),
    "GAZE_PIXEL_Y": (316, "i", 375),
    "GAZE_OBJECT_Z": (328, "f", 14.5),
}


def packet(**changes):
    data = bytearray(333)
    for object_id, (start, count_at, count, end) in OBJECTS.items():
        struct.pack_into(">BHB", data, start, object_id, end - start - 3, 1)
        data[count_at] = count
    for name, (offset, code, value) in FIELDS.items():
        struct.pack_into(">" + code, data, offset, changes.get(name, value))
    return bytes(data)


def wrap(object_id, body):
    return struct.pack(">BH", object_id, len(body)) + body


def root(*children):
    return wrap(9, struct.pack(">BIB", 1, 1, len(children)) + b"".join(children))


class Sender:
    """Sends 200 frames a second on loopback. Frame numbers and time restart with it."""

    def __init__(self, transport, make=packet):
        self._udp, self._make = transport == "udp", make
        with socket.socket(type=socket.SOCK_DGRAM if self._udp else socket.SOCK_STREAM) as probe:
            probe.bind(("127.0.0.1", 0))
            self._place = probe.getsockname()
        self.address = f"facelab://127.0.0.1:{self._place[1]}" + "?udp" * self._udp

    def start(self):
        self._stopping = threading.Event()
        own = (
            socket.socket(type=socket.SOCK_DGRAM)
            if self._udp
            else socket.create_server(self._place)
        )
        self._thread = threading.Thread(target=self._serve, args=(own,), daemon=True)
        self._thread.start()

    def stop(self):
        self._stopping.set()
        self._thread.join()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def _serve(self, own):
        with own:
            if self._udp:
                self._send(lambda data: own.sendto(data, self._place))
            own.settimeout(0.05)
            while not self._stopping.is_set():
                with contextlib.suppress(OSError), own.accept()[0] as client:
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._send(client.sendall)

    def _send(self, send):
        start_s, frame = time.perf_counter(), 0
        while not self._stopping.wait(0.005):
            frame += 1
            send(self._make(FRAME_NUM=frame, EXPERIMENT_TIME=time.perf_counter() - start_s))
