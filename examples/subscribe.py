"""Prints each page's labels, from a session started with `--publish 5556`.

python examples/subscribe.py [PORT]
"""

import json
import sys

import zmq

socket = zmq.Context().socket(zmq.SUB)
socket.connect(f"tcp://127.0.0.1:{sys.argv[1] if len(sys.argv) > 1 else 5556}")
socket.subscribe("labels")  # or gaze, marker, notice; "" for all

while True:
    topic, content = socket.recv_multipart()
    message = json.loads(content)
    for label in message["labels"]:
        print(message["page"], label["aoi"], label["label"], label["prediction"], flush=True)
