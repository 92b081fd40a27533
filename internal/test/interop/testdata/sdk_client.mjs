// The official SDK's client, of the era that is its first argument, uses modern_server.mjs through the basisd at its second.
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

const [era, url] = process.argv.slice(2);
const modern = era === "modern";
const seats = "seats://taken";
const book = { name: "mcp__seats__book", arguments: {} };

const client = new Client(
  { name: "traveller", version: "1" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: modern ? { pin: "2026-07-28" } : "legacy" } },
);
const asked = [];
const answers = [{ action: "decline" }, { action: "accept", content: { row: 12 } }];
client.setRequestHandler("elicitation/create", ({ params }) => {
  asked.push(params.message);
  return answers.shift();
});
const updated = new Promise((resolve) => {
  client.setNotificationHandler("notifications/resources/updated", ({ params }) => resolve(params.uri));
});

await client.connect(new StreamableHTTPClientTransport(new URL(url)));
assert.match(client.getInstructions(), /Book one seat at a time/);
const { tools } = await client.listTools();
assert.equal(tools.find(({ name }) => name === book.name).outputSchema?.type, modern ? "array" : undefined);
await (modern ? client.listen({ resourceSubscriptions: [seats] }) : client.subscribeResource({ uri: seats }));

assert.equal((await client.callTool(book)).content[0].text, "No seat was chosen.");
const booked = await client.callTool(book);
assert.deepEqual(asked, Array(2).fill('The MCP server "seats" asks: Which row?'));
// Before the newest revision structured content must be an object, so an older client gets the array as text.
assert.deepEqual(booked.structuredContent, modern ? [12] : undefined);
assert.deepEqual(booked.content.map(({ text }) => text), modern ? ["Booked."] : ["Booked.", "[12]"]);

assert.equal(await updated, seats);
assert.equal((await client.readResource({ uri: seats })).contents[0].text, "12");
await client.close();
