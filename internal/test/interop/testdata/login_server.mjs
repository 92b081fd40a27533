// An MCP server behind the official SDK's authorization server. The SDK's own demonstration provider
// has no refresh, so this adds one that rotates, and that ends the login if a refresh token is used twice.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import express from "express";
import { DemoInMemoryAuthProvider } from "@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js";
import { InvalidGrantError, InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import * as auth from "@modelcontextprotocol/sdk/server/auth/router.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const seen = { refreshes: 0, refusals: 0, tokens: [] };
let gate = Promise.resolve();
let open = () => {};

class Provider extends DemoInMemoryAuthProvider {
  grants = new Map();

  async exchangeAuthorizationCode(client, code) {
    const { access_token } = await super.exchangeAuthorizationCode(client, code);
    return this.issue(this.tokens.get(access_token));
  }

  async exchangeRefreshToken(_client, token, _scopes, resource) {
    seen.refreshes++;
    await gate;
    const grant = this.grants.get(token);
    if (!this.grants.delete(token) || !this.validateResource(resource)) {
      this.grants.clear();
      this.tokens.clear();
      throw new InvalidGrantError("This refresh token is spent.");
    }
    return this.issue(grant);
  }

  issue(grant) {
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    this.tokens.set(access_token, { ...grant, expiresAt: Date.now() + 3600_000 });
    this.grants.set(refresh_token, grant);
    seen.tokens.push(access_token, refresh_token);
    return { access_token, refresh_token, token_type: "bearer", expires_in: 3600 };
  }

  async verifyAccessToken(token) {
    return super.verifyAccessToken(token).catch(() => {
      seen.refusals++;
      throw new InvalidTokenError("This token has expired.");
    });
  }

  async revokeToken(_client, { token }) {
    this.grants.delete(token);
    this.tokens.delete(token);
  }
}

async function listen(app) {
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

const [issuer, server] = [express(), express()];
const resourceServerUrl = new URL("/mcp", await listen(server));
const provider = new Provider((resource) => resource?.href === resourceServerUrl.href);
const options = { provider, issuerUrl: new URL(await listen(issuer)), scopesSupported: ["tickets"] };
issuer.use(auth.mcpAuthRouter(options));
server.use(auth.mcpAuthMetadataRouter({ ...options, oauthMetadata: auth.createOAuthMetadata(options), resourceServerUrl }));

const guard = requireBearerAuth({
  verifier: provider,
  requiredScopes: ["tickets"],
  expectedResource: resourceServerUrl,
  resourceMetadataUrl: auth.getOAuthProtectedResourceMetadataUrl(resourceServerUrl),
});
server.post("/mcp", guard, express.json(), async (request, response) => {
  const tools = new McpServer({ name: "tickets", version: "1" });
  tools.registerTool("whoami", {}, ({ authInfo }) => ({ content: [{ type: "text", text: `the holder of ${authInfo.token}` }] }));
  const transport = new StreamableHTTPServerTransport({});
  await tools.connect(transport);
  await transport.handleRequest(request, response, request.body);
});
server.all("/mcp", (_request, response) => response.sendStatus(405));

// The test's own controls. After an expiry, refreshes wait for a release.
server.get("/expire", (_request, response) => {
  for (const grant of provider.tokens.values()) grant.expiresAt = 1;
  gate = new Promise((resolve) => (open = resolve));
  response.json(seen);
});
server.get("/release", (_request, response) => {
  open();
  response.json(seen);
});
server.get("/seen", (_request, response) => response.json({ ...seen, grants: provider.grants.size }));

process.on("SIGTERM", () => process.exit(0));
console.error(`listening at ${resourceServerUrl}`);
