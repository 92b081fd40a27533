// What the conformance suite runs as its client: a user who puts the scenario's server behind basisd,
// calls each of its tools from an agent, and signs in whenever basisd says to.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const oauth = {
  "auth/basic-cimd": { clientMetadataUrl: "https://conformance-test.local/client-metadata.json" }, // which nobody fetches
  "auth/pre-registration": { clientId: context.client_id, clientSecret: "${CLIENT_SECRET}" },
}[process.env.MCP_CONFORMANCE_SCENARIO];
const env = { HOME: process.env.HOME, PATH: process.env.PATH, CLIENT_SECRET: context.client_secret ?? "" };

writeFileSync(".mcp.json", JSON.stringify({ mcpServers: { suite: { url: process.argv.at(-1), oauth } } }));
spawnSync("basisd", ["trust", "--yes"], { env });

// useTools returns what went wrong, or nothing.
async function useTools() {
  const transport = new StdioClientTransport({ command: "basisd", args: ["mcp"], env, stderr: "pipe" });
  let trouble = "";
  transport.stderr.on("data", (text) => (trouble += text));
  const agent = new Client({ name: "agent", version: "1" }, { capabilities: { elicitation: { form: { applyDefaults: true } } } });
  agent.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: {} }));
  await agent.connect(transport);
  for (const { name } of (await agent.listTools()).tools) {
    const result = await agent.callTool({ name, arguments: name.endsWith("add_numbers") ? { a: 1, b: 2 } : {} });
    if (result.isError) trouble += result.content[0].text;
  }
  await agent.close();
  return trouble;
}

async function login(args) {
  const command = spawn("basisd", args, { env });
  const ended = once(command, "close");
  for await (const line of createInterface(command.stderr)) {
    if (line.startsWith("  http")) await fetch(line.trim());
    else console.error(line);
  }
  if ((await ended)[0] !== 0) process.exit(1);
}

// This user never tires, so only basisd can keep the logins from going on for ever.
for (let trouble; (trouble = await useTools()); ) {
  console.error(trouble);
  const advice = trouble.match(/: run `basisd (servers login [^`]+)`/);
  if (!advice) process.exit(1);
  await login(advice[1].split(" "));
}
