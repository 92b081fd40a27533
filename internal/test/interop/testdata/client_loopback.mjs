// The conformance suite's servers listen on every interface. Loaded first, this keeps them on loopback.
// They read their port at once, and listen() with a host would bind only later.
import { Server } from "node:net";

Server.prototype.listen = function (_port, listening) {
  if (listening) this.once("listening", listening);
  this._listen2("127.0.0.1", 0, 4);
  return this;
};
