"""The emulator, through a client that shares no code with it or with the driver."""

import ast
import re
import socket
import subprocess
import sys

import pytest

import tracker
from tracker.emulator import Emulator

CORNERS = [(0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)]


def parse(line):
    return {"tag": re.match(r"<(\w+)", line)[1], **dict(re.findall(r'(\w+)="([^"]*)"', line))}


class Client:
    def __init__(self, emulator):
        self._socket = socket.create_connection(("127.0.0.1", emulator.port), timeout=30)
        self._lines = self._socket.makefile(encoding="utf-8", newline="\r\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._lines.close()
        self._socket.close()

    def send(self, text):
        self._socket.sendall(text.encode())

    def until(self, **wanted):
        heard = [parse(self._lines.readline())]
        while not wanted.items() <= heard[-1].items():
            heard.append(parse(self._lines.readline()))
        return heard

    def set(self, name, **fields):
        self.send(
            f'<SET ID="{name}" ' + "".join(f'{k}="{v}" ' for k, v in fields.items()) + "/>\r\n"
        )
        return self.until(ID=name)[-1]

    def stream(self, *groups):
        for group in (*groups, "DATA"):
            self.set(f"ENABLE_SEND_{group}", STATE=1)

    def look(self, x, y):
        self.set("EMULATOR_LOOKS", AFTER=0, LOOKS=f"{x * 1920},{y * 1080},0.1,0")

    def gaze_at(self, x, y):
        self.look(x, y)
        self.stream("POG_BEST")
        records = [self.until(BPOGV="1")[-1] for _ in range(60)][30:]
        self.set("ENABLE_SEND_DATA", STATE=0)
        return [sorted(float(r[name]) for r in records)[15] for name in ("BPOGX", "BPOGY")]

    def calibrate(self, looking=lambda x, y: (x, y)):
        self.set("CALIBRATE_CLEAR")
        for x, y in CORNERS:
            self.set("CALIBRATE_ADDPOINT", X=x, Y=y)
        self.set("CALIBRATE_DELAY", VALUE=0.4)
        self.set("CALIBRATE_TIMEOUT", VALUE=0.3)
        self.set("CALIBRATE_START", STATE=1)
        for x, y in CORNERS:
            self.until(ID="CALIB_START_PT")
            self.look(*looking(x, y))
        return self.until(ID="CALIB_RESULT")[-1]


@pytest.fixture
def client(emulator):
    with Client(emulator) as connected:
        yield connected


def test_the_captured_commands_get_replies_of_the_captured_shapes(shared, emulator, client):
    def shapes(messages):
        return {(message["tag"], message.get("ID"), *message) for message in messages}

    folder = shared / "recordings" / "opengaze_xml"
    real = map(parse, (folder / "server_stream.txt").read_text(encoding="utf-8").splitlines())
    lines = (folder / "dialogue.txt").read_text(encoding="utf-8").splitlines()
    commands = [
        ast.literal_eval(line.split("Outgoing: ")[1]) for line in lines if "Outgoing" in line
    ]
    emulator.point_s = 0.05
    client.send("".join(commands[:-2]))
    assert shapes(client.until(ID="CALIB_RESULT") + client.until(tag="REC")) == shapes(real)


@pytest.mark.parametrize(
    "line",
    [
        '<SET ID="ENABLE_SEND_TIME" STATE="yes" />',
        '<SET ID="ENABLE_SEND_TIME"STATE="1" />',
        '<SET ID="ENABLE_SEND_WEATHER" STATE="1" />',
        '<SET ID="CALIBRATE_ADDPOINT" X="960" Y="540" />',
        '<SET ID="CALIBRATE_ADDPOINT" X="0,5" Y="0,5" />',
        '<SET ID="CALIBRATE_TIMEOUT" VALUE="0" />',
        '<SET ID="SCREEN_SIZE" WIDTH="800" HEIGHT="600" />',
        '<SET ID="SERIAL_ID" VALUE="1" />',
        '<SET ID="USER_DATA" VALUE="a < b" />',
        '<SET ID="EMULATOR_LOOKS" AFTER="0" LOOKS="1,1,nan,0" />',
        '<GET ID="API_ID" />\n<GET ID="API_ID" />',
        "hello",
    ],
)
def test_whatever_the_manual_does_not_allow_is_refused(client, line):
    client.send(line + "\r\n")
    assert client.until()[0]["tag"] == "NACK"


def test_the_order_of_calls_matters(emulator, client):
    client.stream("COUNTER")
    assert list(client.until(tag="REC")[-1]) == ["tag", "CNT"]
    with Client(emulator) as second:  # the list was not cleared, and outlasts a connection
        assert second.set("CALIBRATE_ADDPOINT", X=0.5, Y=0.1)["PTS"] == "6"
    assert client.set("CALIBRATE_ADDPOINT", X=0.5, Y=0.9)["PTS"] == "7"
    client.set("CALIBRATE_CLEAR")
    assert client.set("CALIBRATE_START", STATE=1)["tag"] == "NACK"


def test_a_calibration_is_as_good_as_where_the_eyes_were(client):
    client.calibrate(looking=lambda x, y: (x / 2, y))
    assert client.gaze_at(0.3, 0.3) == pytest.approx([0.6, 0.3], abs=0.06)
    client.calibrate()
    assert client.gaze_at(0.3, 0.3) == pytest.approx([0.3, 0.3], abs=0.04)


def test_a_failed_calibration_gives_wrong_gaze(emulator, client):
    emulator.point_s, emulator.unseen = 0.02, {1: "LR", 2: "LR"}
    client.set("CALIBRATE_CLEAR")
    for x, y in CORNERS:
        client.set("CALIBRATE_ADDPOINT", X=x, Y=y)
    client.set("CALIBRATE_START", STATE=1)
    assert client.until(ID="CALIB_RESULT")[-1]["LV1"] == "0"
    client.send('<GET ID="CALIBRATE_RESULT_SUMMARY" />\r\n')
    assert client.until(tag="ACK")[-1]["VALID_POINTS"] == "0"
    assert client.gaze_at(0.2, 0.2)[0] > 0.5


def test_a_calibration_does_not_hold_for_another_monitor(client):
    client.set("SCREEN_SIZE", X=1920, Y=0, WIDTH=1920, HEIGHT=1080)
    assert client.gaze_at(1.5, 0.5) == pytest.approx([1.5, 0.5], abs=0.03)


@pytest.mark.parametrize(("quirks", "reads"), [((), "0.00000"), (["repeats_invalid"], "0.25000")])
def test_only_the_flag_tells_of_lost_eyes(quirks, reads):
    with Emulator(rate_hz=150, quirks=quirks) as emulator, Client(emulator) as client:
        emulator.gaze = lambda reading: reading._replace(x=0.25, y=0.5)
        client.stream("POG_BEST")
        client.until(BPOGX="0.25000")
        emulator.gaze = lambda reading: type(reading)(reading.device_s, reading.counter)
        assert client.until(BPOGV="0")[-1]["BPOGX"] == reads


def test_the_quirks_of_calibration():
    quirks = ["early_result", "replays_last_point", "extra_point", "time_restarts"]
    with Emulator(rate_hz=150, quirks=quirks) as emulator, Client(emulator) as client:
        emulator.point_s = 0.05
        for _ in range(2):
            client.set("CALIBRATE_START", STATE=1)
            heard = [(m["ID"], m.get("PT")) for m in client.until(LV1="1")]
        assert heard[0] == ("CALIB_START_PT", "5") and heard[-2] == ("CALIB_RESULT_PT", "6")
        assert heard.count(("CALIB_RESULT", None)) == 2
        client.stream("TIME")
        assert float(client.until(tag="REC")[-1]["TIME"]) < 100


def test_as_a_gp3_it_cannot_be_told_or_steered():
    with Emulator(product="GP3") as emulator, Client(emulator) as client:
        assert client.set("EMULATOR_LOOKS", AFTER=0, LOOKS="")["tag"] == "NACK"
        with tracker.connect(emulator.address, screen=tracker.Screen(1920, 1080)) as gaze:
            assert (gaze.stand_in, gaze.steerable) == (None, False)


def test_the_command_serves_and_says_where(gazelab, emulator):
    assert "did you mean 'old_api'" in gazelab("emulator", "--quirk", "old-api", fails=True)
    assert "free port" in gazelab("emulator", "--port", emulator.port, fails=True)
    command = [sys.executable, "-P", "-m", "experiment", "emulator", "--port=0", "--quirk=all"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().split()[-1]
            with tracker.connect(address, screen=tracker.Screen(1920, 1080)) as gaze:
                gaze.wait_for_samples()
        finally:
            process.kill()
    assert gaze.stand_in == "emulated gaze"
