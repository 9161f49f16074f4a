// Stands between the pages and the game server, as a slow network would.
import { once } from "node:events";
import { createServer, get } from "node:http";
import { dial, WebSocketServer } from "./hosting.mjs";

// Each way, so a round trip takes 150 ms on average.
const [LEAST_DELAY_MS, JITTER_MS] = [55, 40];

/** Like TCP, it keeps the order. */
function delayed(socket) {
  const waiting = [];
  const passOldest = () => {
    const message = waiting.shift();
    if (socket.readyState === socket.OPEN) socket.send(message);
  };
  return (message) => {
    waiting.push(message);
    setTimeout(passOldest, LEAST_DELAY_MS + JITTER_MS * Math.random());
  };
}

/** One page's connection. */
class Line {
  /** How often the page has asked for a start. */
  starts = 0;
  updatesToDrop = 0;
  /** While it is set, no input ever arrives. */
  stopsInputs = false;

  constructor(page, server) {
    const [toPage, toServer] = [delayed(page), delayed(server)];
    page.on("message", (data) => {
      const isStart = String(data) === "watch";
      this.starts += isStart;
      if (isStart || !this.stopsInputs) toServer(String(data));
    });
    server.on("message", (data, isUpdate) => {
      if (isUpdate && this.updatesToDrop > 0) --this.updatesToDrop;
      else toPage(isUpdate ? data : String(data));
    });
    page.on("close", () => server.close());
    server.on("close", () => page.close());
  }
}

export class Relay {
  /** Set it before any page comes. */
  game;
  lines = [];
  #http = createServer((request, response) => {
    get(this.game.url + request.url, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
  });

  async listen() {
    new WebSocketServer({ server: this.#http }).on("connection", (page, { headers }) => {
      this.lines.push(new Line(page, dial(this.game, "", { origin: headers.origin })));
    });
    await once(this.#http.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#http.address().port}`;
    return this;
  }

  close() {
    this.#http.close();
    this.#http.closeAllConnections();
  }
}
