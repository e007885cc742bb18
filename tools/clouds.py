#!/usr/bin/env python3
"""Stand-ins for the EKS and OKE APIs on loopback, for the tests that run real providers.

    clouds.py serve                   until standard input closes; run it in a network namespace
    clouds.py size eks|oke POOL [N]   prints a pool's size, after setting it as an autoscaler would

EKS is moto, behind a proxy that adds what moto lacks. OKE keeps what it is sent.
"""

import http.client
import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, ClassVar

MOTO, EKS, OKE = 5000, 5001, 5002
# moto tells services apart by this header.
SIGNED = {"Authorization": "AWS4-HMAC-SHA256 Credential=invented/20260101/us-east-1/eks/aws4_request"}
Json = dict[str, Any]


def request(port: int, method: str, path: str, body: Json | None = None) -> tuple[int, Json]:
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request(method, path, json.dumps(body) if body else None, SIGNED | {"Content-Type": "application/json"})
    response = connection.getresponse()
    return response.status, json.loads(response.read() or "{}")


class Api(BaseHTTPRequestHandler):
    def answer(self, path: str, body: Json) -> tuple[int, Json]:
        raise NotImplementedError

    def respond(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        status, reply = self.answer(self.path.split("?")[0], body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("opc-work-request-id", str(len(Oke.work) - 1))
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    do_GET = do_POST = do_PUT = do_DELETE = respond

    def log_message(self, *_: object) -> None:
        pass


class Eks(Api):
    def answer(self, path: str, body: Json) -> tuple[int, Json]:
        if "/updates/" in path:
            return 200, {"update": {"id": path.split("/")[-1], "status": "Successful"}}
        sizes = body.get("scalingConfig")
        if sizes and not sizes["minSize"] <= sizes["desiredSize"] <= sizes["maxSize"]:
            return 400, {"__type": "InvalidParameterException", "message": "the desired size is out of bounds"}
        return request(MOTO, self.command, self.path, body)


class Oke(Api):
    objects: ClassVar[Json] = {}
    work: ClassVar[list[Json]] = []

    def answer(self, path: str, body: Json) -> tuple[int, Json]:
        path = path.split("/", 2)[2]
        if path.startswith("workRequests/"):
            return 200, self.work[int(path.split("/")[1])]
        if self.command == "POST":
            path += "/" + (body.get("name") or body["addonName"])
            self.objects[path] = {"id": path.split("/")[-1], "name": body.get("addonName"), "lifecycleState": "ACTIVE"}
        if path not in self.objects:
            return 404, {"code": "NotAuthorizedOrNotFound", "message": path}
        kept = self.objects[path]
        if self.command == "GET":
            return 200, kept
        for key, value in body.items():
            kept[key] = kept.get(key, {}) | value if key == "nodeConfigDetails" else value
        if self.command == "DELETE":
            del self.objects[path]
        action = {"POST": "CREATED", "PUT": "UPDATED", "DELETE": "DELETED"}[self.command]
        entity = "nodepool" if path.startswith("nodePools") else "cluster"
        resource = {"entityType": entity, "actionType": action, "identifier": kept["id"], "entityUri": f"/{path}"}
        self.work.append({"status": "SUCCEEDED", "timeFinished": "2026-01-01T00:00:00Z", "resources": [resource]})
        return 202, {}


def serve() -> None:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    command = ["moto_server", "--host", "127.0.0.1", "--port", str(MOTO)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as moto:
        try:
            for port, api in ((EKS, Eks), (OKE, Oke)):
                server = ThreadingHTTPServer(("127.0.0.1", port), api)
                threading.Thread(target=server.serve_forever, daemon=True).start()
            while not is_up():
                if moto.poll() is not None:
                    sys.exit("moto_server did not start")
                time.sleep(0.2)
            print("ready", flush=True)
            sys.stdin.read()
        finally:
            moto.terminate()


def is_up() -> bool:
    try:
        return request(MOTO, "GET", "/clusters")[0] == 200
    except ConnectionError:
        return False


def size(cloud: str, pool: str, wanted: str | None = None) -> int:
    if cloud == "oke":
        path = f"/20180222/nodePools/{pool}"
        if wanted:
            request(OKE, "PUT", path, {"nodeConfigDetails": {"size": int(wanted)}})
        return int(request(OKE, "GET", path)[1]["nodeConfigDetails"]["size"])
    path = f"/clusters/demo/node-groups/{pool}"
    if wanted:
        sizes = request(EKS, "GET", path)[1]["nodegroup"]["scalingConfig"] | {"desiredSize": int(wanted)}
        request(EKS, "POST", f"{path}/update-config", {"scalingConfig": sizes})
    return int(request(EKS, "GET", path)[1]["nodegroup"]["scalingConfig"]["desiredSize"])


if __name__ == "__main__":
    if sys.argv[1:] == ["serve"]:
        serve()
    elif sys.argv[1:2] == ["size"]:
        print(size(*sys.argv[2:]))
    else:
        sys.exit(__doc__)
