// An HTTP proxy with a password, on a plain port and on a TLS port with the self-signed certificate. run.py starts it
// in its folder. It resolves no name: every target is that port on loopback.
const fs = require("node:fs");
const http = require("node:http");
const https = require("node:https");
const net = require("node:net");
const { pipeline } = require("node:stream");

const ports = JSON.parse(fs.readFileSync("ports.json"));
const password = "Basic " + Buffer.from("ada:love:l@ce").toString("base64");
const challenge = 'Basic realm="proxy"';

function forward(request, response) {
    const { "proxy-authorization": given, ...headers } = request.headers;
    if (given !== password) return response.writeHead(407, { "Proxy-Authenticate": challenge }).end();
    if (!request.url.startsWith("http://")) return response.writeHead(400).end();
    const url = new URL(request.url);
    const target = { host: "127.0.0.1", port: url.port, path: url.pathname + url.search, agent: false };
    const onward = http.request({ ...target, method: request.method, headers }, (answer) => {
        response.writeHead(answer.statusCode, { ...answer.headers, via: "1.1 node" });
        pipeline(answer, response, () => {});
    });
    onward.on("error", () => response.destroy());
    request.pipe(onward);
}

function tunnel(request, client) {
    client.on("error", () => {});
    if (request.headers["proxy-authorization"] !== password) {
        return client.end(`HTTP/1.1 407 -\r\nProxy-Authenticate: ${challenge}\r\nContent-Length: 0\r\n\r\n`);
    }
    const origin = net.connect({ host: "127.0.0.1", port: request.url.split(":").pop(), noDelay: true }, () => {
        client.write("HTTP/1.1 200 OK\r\n\r\n");
        pipeline(client, origin, client, () => {});
    });
    origin.on("error", () => client.destroy());
}

// It asks for a certificate and prefers h2, only to hang up on a client that gives the proxy what is for the origin.
const secure = https.createServer({
    cert: fs.readFileSync("../selfsigned.pem"), key: fs.readFileSync("../selfsigned.key"),
    ALPNProtocols: ["h2", "http/1.1"], requestCert: true, rejectUnauthorized: false,
}, forward);
secure.on("secureConnection", (socket) => {
    if (socket.alpnProtocol === "h2" || socket.getPeerCertificate().subject) socket.destroy();
});
secure.on("connect", tunnel).listen(ports.proxy_tls, "127.0.0.1");
http.createServer(forward).on("connect", tunnel).listen(ports.proxy_plain, "127.0.0.1");
