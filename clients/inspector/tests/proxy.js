// A reverse proxy that serves a daemon under a path, over a link that can be slow or stand still.

import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const PATH = "/worlds/";

export async function startProxy(t, address) {
  const [host, port] = address.split(":");
  const sockets = [];
  let gate;
  const proxy = {
    roundTripMs: 0,
    /** Passes nothing on until the function that it returns is called. */
    hold() {
      let release;
      gate = new Promise((resolve) => (release = resolve));
      return release;
    },
  };
  const inner = ({ url }) => (url.startsWith(PATH) ? url.slice(PATH.length - 1) : "/outside");

  function relay(from, to) {
    let passed;
    function later(action) {
      const due = Promise.all([passed, sleep(proxy.roundTripMs / 2)]);
      passed = due.then(() => gate).then(action);
    }
    sockets.push(from);
    from.on("data", (bytes) => later(() => to.write(bytes)));
    from.on("close", () => later(() => to.destroy()));
    from.on("error", () => {});
  }

  const server = http.createServer((request, response) => {
    const options = { host, port, path: inner(request), headers: request.headers };
    http
      .get(options, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)))
      .on("error", () => response.destroy());
  });
  server.on("upgrade", (request, client) => {
    const daemon = net.connect({ host, port, noDelay: true });
    const headers = Object.entries(request.headers).map(([key, value]) => `${key}: ${value}\r\n`);
    daemon.write(`GET ${inner(request)} HTTP/1.1\r\n${headers.join("")}\r\n`);
    relay(client, daemon);
    relay(daemon, client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
    for (const socket of sockets) socket.destroy();
  });
  proxy.url = `http://127.0.0.1:${server.address().port}${PATH}`;
  return proxy;
}
