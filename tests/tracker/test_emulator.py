import ast
import socket

from tracker.devices.opengaze import Decoder


def shapes(messages):
    return {(m.tag, m.fields.get("ID"), *m.fields) for m in messages}


def test_the_captured_commands_get_replies_of_the_captured_shapes(shared, emulator):
    folder = shared / "recordings" / "opengaze_xml"
    real = shapes(Decoder().feed((folder / "server_stream.txt").read_bytes()))
    lines = (folder / "dialogue.txt").read_text().splitlines()
    commands = [
        ast.literal_eval(line.split("Outgoing: ")[1]) for line in lines if "Outgoing" in line
    ]
    emulator.point_s = 0.01
    decoder, heard = Decoder(), set()
    with socket.create_connection(("127.0.0.1", emulator.port), timeout=10) as client:
        client.sendall("".join(commands[:-2]).encode())
        for _ in range(300):
            heard |= shapes(decoder.feed(client.recv(1 << 16)))
            if heard == real:
                break
    assert heard == real
