// The plugin's side of basisd's protocol, which is the same for any tools. It reads plugin.proto from this folder.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import grpc from "@grpc/grpc-js";
import { fromJSON } from "@grpc/proto-loader";
import protobuf from "protobufjs";

const maxMessage = 32 << 20;

// JSON.parse would round an integer past 2^53, so one of those becomes a BigInt, and goes back as its digits.
const parse = (json) =>
  JSON.parse(json, (_, value, { source }) => (/^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value));
const stringify = (object) => JSON.stringify(object, (_, value) => (typeof value === "bigint" ? JSON.rawJSON(value) : value));

// serve serves the tools that setup(config) returns: {name: {description, inputSchema, run}}.
// run(input, {signal, progress}) returns text or an object, or throws.
export function serve(setup) {
  if (process.env.BASIS_PLUGIN !== "tools") {
    console.error("This is a basisd plugin, and is not run by hand: list it in .basis/plugins.yaml");
    process.exit(1);
  }
  const orphaned = setTimeout(() => process.exit(1), 60_000); // the host died before it could connect
  let tools;

  function open(stream) {
    try {
      const { config } = stream.request;
      tools = setup(config.length > 0 ? parse(config) : {});
    } catch (error) {
      stream.emit("error", { code: grpc.status.FAILED_PRECONDITION, details: error.message });
      return;
    }
    clearTimeout(orphaned);
    stream.on("cancelled", () => process.exit(0)); // the host has let go, or died
    const describe = ([name, tool]) => ({ name, description: tool.description, inputSchema: Buffer.from(stringify(tool.inputSchema)) });
    stream.write({ tools: Object.entries(tools).map(describe) });
  }

  async function call(stream) {
    const caller = new AbortController();
    stream.on("cancelled", () => caller.abort());
    const progress = (done, total, message) => stream.write({ progress: { done, total, message } });
    let result;
    try {
      const output = await tools[stream.request.tool].run(parse(stream.request.input), { signal: caller.signal, progress });
      const text = typeof output === "string" ? output : stringify(output);
      result = { content: [{ text }], structured: typeof output === "string" ? null : Buffer.from(text) };
    } catch (error) {
      result = { content: [{ text: error.message }], isError: true };
    }
    stream.write({ result });
    stream.end();
  }

  // A bundle has no file beside it, so its bundler defines PLUGIN_PROTO as the text.
  const source = globalThis.PLUGIN_PROTO ?? readFileSync(join(import.meta.dirname, "plugin.proto"), "utf8");
  const protocol = fromJSON(protobuf.parse(source).root.toJSON(), { defaults: true });
  const server = new grpc.Server({ "grpc.max_receive_message_length": maxMessage });
  server.addService(protocol["basisd.plugin.v1.Plugin"], { open, call });
  const socket = join(process.env.PLUGIN_UNIX_SOCKET_DIR, "plugin.sock");
  server.bindAsync(`unix:${socket}`, grpc.ServerCredentials.createInsecure(), (error) => {
    if (error) throw error;
    console.log(`1|1|unix|${socket}|grpc`);
  });
}
