// server-everything listens on every interface, and has no setting for it.
// Loaded first, this gives it a free loopback port instead, and says which.
import { Server } from "node:net";

const listen = Server.prototype.listen;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.error(`listening at http://127.0.0.1:${this.address().port}/`));
};

// The tests expect a server that is told to stop to exit with 0.
process.on("SIGTERM", () => process.exit(0));
