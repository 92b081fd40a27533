// A server with what the conformance suite asks for by name, and only a bridged server can have.
import { McpServer, ResourceTemplate, fromJsonSchema } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const server = new McpServer({ name: "fixtures", version: "1" }, { capabilities: { resources: { subscribe: true } } });
const png = "iVBORw0KGgo="; // the suite decodes no image
const text = (words) => ({ type: "text", text: words });
const strings = (name) => fromJsonSchema({ type: "object", properties: { [name]: { type: "string" } }, required: [name] });

for (const [name, contents] of Object.entries({
  "static-text": { mimeType: "text/plain", text: "Plain words." },
  "static-binary": { mimeType: "image/png", blob: png },
  "watched-resource": { mimeType: "text/plain", text: "It never changes." },
})) {
  const uri = `test://${name}`;
  server.registerResource(name, uri, { description: "A fixture." }, () => ({ contents: [{ uri, ...contents }] }));
}
server.registerResource("data", new ResourceTemplate("test://template/{id}/data", {}), {}, (uri, { id }) => ({
  contents: [{ uri: uri.href, mimeType: "application/json", text: JSON.stringify({ id }) }],
}));
server.server.setRequestHandler("resources/subscribe", () => ({}));
server.server.setRequestHandler("resources/unsubscribe", () => ({}));

const showing = (content) => ({ messages: [content, text("What is this?")].map((part) => ({ role: "user", content: part })) });
server.registerPrompt("test_prompt_with_image", { description: "Has an image." }, () =>
  showing({ type: "image", mimeType: "image/png", data: png }),
);
server.registerPrompt(
  "test_prompt_with_embedded_resource",
  { description: "Has a resource.", argsSchema: strings("resourceUri") },
  ({ resourceUri }) => showing({ type: "resource", resource: { uri: resourceUri, mimeType: "text/plain", text: "Embedded words." } }),
);

async function ask(message, properties) {
  const params = { message, requestedSchema: { type: "object", properties } };
  return { content: [text(JSON.stringify(await server.server.request({ method: "elicitation/create", params })))] };
}
server.registerTool("test_elicitation", { description: "Asks who is there.", inputSchema: strings("message") }, ({ message }) =>
  ask(message, { username: { type: "string" }, email: { type: "string" } }),
);
server.registerTool("test_elicitation_sep1034_defaults", { description: "Asks with a default of each type." }, () =>
  ask("Is this right?", {
    name: { type: "string", default: "John Doe" },
    age: { type: "integer", default: 30 },
    score: { type: "number", default: 95.5 },
    status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
    verified: { type: "boolean", default: true },
  }),
);
const three = (stem) => [1, 2, 3].map((n) => stem + n);
const titled = three("value").map((value) => ({ const: value, title: value.toUpperCase() }));
server.registerTool("test_elicitation_sep1330_enums", { description: "Asks with each kind of choice." }, () =>
  ask("Which ones?", {
    untitledSingle: { type: "string", enum: three("option") },
    titledSingle: { type: "string", oneOf: titled },
    legacyEnum: { type: "string", enum: three("opt"), enumNames: three("Option ") },
    untitledMulti: { type: "array", items: { type: "string", enum: three("option") } },
    titledMulti: { type: "array", items: { anyOf: titled } },
  }),
);

await server.connect(new StdioServerTransport());
