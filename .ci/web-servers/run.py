"""Runs a command with five web servers, two proxies and a delayed route on loopback, and stops them afterwards.

usage: run.py COMMAND...

with-servers calls it, and provides the certificates and the folder. The web servers are nginx, Node, Caddy, Apache and
HAProxy, with their default limits. Each speaks HTTP/2 on a TLS port and HTTP/1.1 on a plain one, serves www/sized, and
passes /post to the backend in node.js. Apache has both under /digest too, behind Digest authentication.
MARTLET_WEB_SERVERS names a server that controls them:

    GET /NAME     the two addresses, as JSON
    POST /NAME    reloads the server gracefully, and answers when the reload has taken effect
"""

import contextlib
import hashlib
import http.client
import http.server
import json
import os
import pathlib
import random
import signal
import socket
import subprocess
import sys
import threading
import time

HERE = pathlib.Path(__file__).resolve().parent
WORK = pathlib.Path(os.environ["MARTLET_NGINX_FILES"])
FOLDER = WORK / "web-servers"
SIZES = [0, 1, 1000, 16384, 65535, 65537, 300000, 1000000]
COMMANDS = {
    "node": ["node", HERE / "node.js"],
    "nginx": ["nginx", "-p", FOLDER, "-c", FOLDER / "nginx.conf", "-e", "stderr"],
    "caddy": ["caddy", "run", "--adapter", "caddyfile", "--config", "Caddyfile"],
    "apache": ["apache2", "-d", FOLDER, "-f", "apache.conf", "-DFOREGROUND"],
    "haproxy": ["haproxy", "-W", "-db", "-f", "haproxy.cfg"],
}
RELOAD_SIGNALS = {"node": signal.SIGHUP, "nginx": signal.SIGHUP, "apache": signal.SIGUSR1, "haproxy": signal.SIGUSR2}
processes = {}


def free_ports(names):
    with contextlib.ExitStack() as held:
        return {name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}


ports = free_ports(
    [f"{name}_{kind}" for name in COMMANDS for kind in ("tls", "plain")]
    + ["backend", "caddy_admin", "proxy_tls", "proxy_plain", "socks", "control"])


def write_files():
    FOLDER.mkdir()
    (WORK / "www/sized").mkdir()
    for size in SIZES:
        (WORK / f"www/sized/{size}").write_bytes(random.Random(size).randbytes(size))
    (FOLDER / "haproxy.pem").write_text((WORK / "server.pem").read_text() + (WORK / "server.key").read_text())
    user = "adä:Café, upstairs"
    (FOLDER / "digest-users").write_bytes(f"{user}:{hashlib.md5(f'{user}:love:l@ce'.encode()).hexdigest()}\n".encode())
    (FOLDER / "ports.json").write_text(json.dumps(ports))
    for template in ["nginx.conf", "Caddyfile", "apache.conf", "haproxy.cfg"]:
        text = (HERE / template).read_text("utf-8")
        for name, value in {**ports, "work": WORK, "folder": FOLDER}.items():
            text = text.replace(f"@{name.upper()}@", str(value))
        (FOLDER / template).write_text(text, "utf-8")


def start(name, command, **options):
    homes = {variable: str(FOLDER) for variable in ("XDG_CONFIG_HOME", "XDG_DATA_HOME")}
    with open(FOLDER / f"{name}.log", "w") as log:
        # Apache signals its whole process group when it stops.
        processes[name] = subprocess.Popen(
            command, cwd=FOLDER, env=os.environ | homes, start_new_session=True,
            **{"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **options})
    return processes[name]


def when_ready(name, attempt):
    deadline = time.monotonic() + 60
    while processes[name].poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError, http.client.HTTPException):
            return attempt()
        time.sleep(0.02)
    raise RuntimeError(f"{name} does not answer:\n" + (FOLDER / f"{name}.log").read_text())


def idle_connection(name):
    def attempt():
        connection = http.client.HTTPConnection("127.0.0.1", ports[f"{name}_plain"], timeout=30)
        connection.request("GET", "/sized/1")
        response = connection.getresponse()
        response.read()
        if response.status != 200 or response.will_close:
            raise http.client.HTTPException()
        return connection

    return contextlib.closing(when_ready(name, attempt))


def reload(name):
    with idle_connection(name) as witness:
        if name == "caddy":
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", ports["caddy_admin"], timeout=30)) as admin:
                headers = {"Content-Type": "text/caddyfile", "Cache-Control": "must-revalidate"}
                admin.request("POST", "/load", (FOLDER / "Caddyfile").read_bytes(), headers)
                admin.getresponse().read()
        else:
            processes[name].send_signal(RELOAD_SIGNALS[name])
        # Each server closes its idle connections when it retires the old configuration.
        with contextlib.suppress(ConnectionError):
            witness.sock.recv(1)
    with idle_connection(name):
        pass


class Control(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        tls, plain = (ports[f"{self.path[1:]}_{kind}"] for kind in ("tls", "plain"))
        body = json.dumps({"tls": f"https://127.0.0.1:{tls}", "plain": f"http://127.0.0.1:{plain}"}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        reload(self.path[1:])
        self.do_GET()

    def log_message(self, *_):
        pass


def main(command):
    write_files()
    control = http.server.ThreadingHTTPServer(("127.0.0.1", ports["control"]), Control)
    threading.Thread(target=control.serve_forever, daemon=True).start()
    for name, words in COMMANDS.items():
        start(name, words)
    start("proxy", ["node", HERE / "proxy.js"])
    start("socks", ["microsocks", "-i", "127.0.0.1", "-p", str(ports["socks"]), "-u", "ada", "-P", "love:l@ce"])
    for name in COMMANDS:
        with idle_connection(name):
            pass
    for name, port in [("proxy", "proxy_tls"), ("proxy", "proxy_plain"), ("socks", "socks")]:
        when_ready(name, lambda: socket.create_connection(("127.0.0.1", ports[port]), timeout=30).close())
    scripted = os.environ["MARTLET_SCRIPTED"].rpartition(":")[2]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    relay = start("relay", [sys.executable, HERE.parent / "delay-relay.py", scripted, "50"], **pipes)
    addresses = {
        "MARTLET_WEB_SERVERS": f"http://127.0.0.1:{ports['control']}",
        "MARTLET_NODE_PROXY": f"http://127.0.0.1:{ports['proxy_plain']}",
        "MARTLET_NODE_PROXY_TLS": f"https://127.0.0.1:{ports['proxy_tls']}",
        "MARTLET_SOCKS": f"socks5://127.0.0.1:{ports['socks']}",
        "MARTLET_SCRIPTED_DISTANT": f"https://127.0.0.1:{int(relay.stdout.readline())}",
    }
    status = subprocess.call(command, env=os.environ | addresses)
    return status if status >= 0 else 128 - status


for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
    signal.signal(ending, lambda number, _: sys.exit(128 + number))
try:
    sys.exit(main(sys.argv[1:]))
finally:
    for process in processes.values():
        process.terminate()
    for process in processes.values():
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
