// A server, written with the official SDK, that speaks only the revision of 2026-07-28.
import { McpServer, acceptedContent, fromJsonSchema, inputRequired } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const seats = "seats://taken";
const question = {
  message: "Which row?",
  requestedSchema: { type: "object", properties: { row: { type: "integer" } }, required: ["row"] },
};

function build() {
  const taken = [];
  const server = new McpServer(
    { name: "seats", version: "1" },
    { instructions: "Book one seat at a time.", capabilities: { resources: { subscribe: true } } },
  );
  server.registerResource("taken", seats, {}, () => ({ contents: [{ uri: seats, text: taken.join() }] }));
  server.registerTool("book", { outputSchema: fromJsonSchema({ type: "array", items: { type: "integer" } }) }, async (context) => {
    const { inputResponses } = context.mcpReq;
    if (!inputResponses) {
      return inputRequired({ inputRequests: { seat: inputRequired.elicit(question) } });
    }
    const answer = acceptedContent(inputResponses, "seat");
    if (!answer) {
      return { isError: true, content: [{ type: "text", text: "No seat was chosen." }] };
    }
    taken.push(answer.row);
    await server.server.sendResourceUpdated({ uri: seats });
    return { content: [{ type: "text", text: "Booked." }], structuredContent: taken };
  });
  return server;
}

serveStdio(build, { legacy: "reject" });
