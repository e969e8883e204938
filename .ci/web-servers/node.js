// Node's `http2` and `http` servers with their defaults, and the backend to which the other web servers pass requests.
// run.py starts it in its folder. SIGHUP closes the connections of the first two gracefully, as a reload would.
//
//   /sized/N      a file
//   /post?id=X    writes X to posts.log when the head arrives, and answers with the body's length and Adler-32
//   /refuse?id=X  answers 413 without reading the body
const fs = require("node:fs");
const http = require("node:http");
const http2 = require("node:http2");
const { pipeline } = require("node:stream");

const ports = JSON.parse(fs.readFileSync("ports.json"));
const posts = fs.openSync("posts.log", "a");

function post(request, response, id) {
    fs.writeSync(posts, id + "\n");
    let [length, low, high] = [0, 1, 0];
    request.on("data", (piece) => {
        length += piece.length;
        for (let index = 0; index < piece.length; index++) {
            low = (low + piece[index]) % 65521;
            high = (high + low) % 65521;
        }
    });
    request.on("end", () => response.end(`${id} ${length} ${high * 65536 + low}`));
}

function serve(request, response) {
    const url = new URL(request.url, "http://localhost");
    const size = url.pathname.match(/^\/sized\/(\d+)$/)?.[1];
    if (size) {
        pipeline(fs.createReadStream(`../www/sized/${size}`), response, () => {});
    } else if (url.pathname === "/post") {
        post(request, response, url.searchParams.get("id"));
    } else {
        response.statusCode = url.pathname === "/refuse" ? 413 : 404;
        response.end(`refused ${url.searchParams.get("id")}`);
    }
}

// A proxy answers 502 if the backend closes an idle connection just as the proxy reuses it.
const backend = http.createServer(serve);
backend.keepAliveTimeout = 0;
backend.listen(ports.backend, "127.0.0.1");

const sessions = new Set();
const secure = http2.createSecureServer(
    { cert: fs.readFileSync("../server.pem"), key: fs.readFileSync("../server.key") }, serve);
secure.on("session", (session) => {
    sessions.add(session);
    session.on("close", () => sessions.delete(session));
});
secure.listen(ports.node_tls, "127.0.0.1");

const plain = http.createServer(serve).listen(ports.node_plain, "127.0.0.1");

process.on("SIGHUP", () => {
    for (const session of sessions) session.close();
    plain.closeIdleConnections();
});
