openapi: 3.1.0
info:
  title: basisd
  version: "1"
  description: |
    Tenants, and their sessions on private copies of code.
    What belongs to someone else is answered with 404, exactly as if it did not exist.
    A request's body may have no unknown key. Answers may gain keys.
security: [{key: []}]

paths:
  /healthz:
    get:
      operationId: health
      summary: The process is up
      security: []
      responses: {
        "200": {description: It is, content: {text/plain: {schema: {type: string}}}},
        "403": &refusal {$ref: "#/components/responses/Refusal"} }
  /readyz:
    get:
      operationId: ready
      summary: The database answers and the server is not draining
      security: []
      responses: {
        "200": {description: It takes work, content: {text/plain: {schema: {type: string}}}},
        "403": *refusal, "503": *refusal }
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      security: []
      responses: {
        "200": {description: The metrics, content: {text/plain: {schema: {type: string}}}},
        "403": *refusal }
  /v1/openapi.yaml:
    get:
      operationId: describe
      summary: This file
      security: []
      responses: {
        "200": {description: The file, content: {application/yaml: {schema: {type: string}}}},
        "403": *refusal, "429": *refusal }
  /v1/visitors:
    post:
      operationId: createVisitor
      summary: Get a key to a playground
      security: []
      responses: {
        "201": {description: The key, content: {application/json: {schema: {type: object, required: [tenant, api_key], properties: {tenant: {type: string}, api_key: {type: string}}}}}},
        "403": *refusal, "404": *refusal, "429": *refusal }
  /v1/bundles:
    get:
      operationId: listBundles
      summary: List the bundles that every session can use
      responses: {
        "200": {description: The bundles, content: {application/json: {schema: {type: object, required: [bundles], properties: {bundles: {type: array, items: {$ref: "#/components/schemas/Named"}}}}}}},
        "401": *refusal, "403": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/demos:
    get:
      operationId: listDemos
      summary: List the demos that the caller can open
      responses: {
        "200": {description: The demos, content: {application/json: {schema: {type: object, required: [demos], properties: {demos: {type: array, items: {$ref: "#/components/schemas/Named"}}}}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants:
    post:
      operationId: createTenant
      summary: Add a tenant (admin)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewTenant"}}}}
      responses: {
        "201": {description: Its key, content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "409": *refusal, "413": *refusal, "429": *refusal, "5XX": *refusal }
    get:
      operationId: listTenants
      summary: List the tenants (admin)
      responses: {
        "200": {description: By id, content: {application/json: {schema: {type: object, required: [tenants], properties: {tenants: {type: array, items: {$ref: "#/components/schemas/Tenant"}}}}}}},
        "401": *refusal, "403": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}:
    parameters: [{$ref: "#/components/parameters/tenant"}]
    get:
      operationId: getTenant
      summary: Read a tenant
      responses: {
        "200": {description: The tenant, content: {application/json: {schema: {$ref: "#/components/schemas/Tenant"}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
    patch:
      operationId: changeTenant
      summary: Change the settings that are given (admin)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}}}}
      responses: {
        "200": {description: The tenant, content: {application/json: {schema: {$ref: "#/components/schemas/Tenant"}}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "404": *refusal, "413": *refusal, "429": *refusal, "5XX": *refusal }
    delete:
      operationId: deleteTenant
      summary: Cancel its runs and remove it with its sessions and audit log (admin)
      responses: {
        "204": {description: Removed},
        "401": *refusal, "403": *refusal, "404": *refusal, "409": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/keys:
    parameters: [{$ref: "#/components/parameters/tenant"}]
    post:
      operationId: createKey
      summary: End the tenant's key and get another
      responses: {
        "201": {description: The new key, content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/ship-keys:
    parameters: [{$ref: "#/components/parameters/tenant"}]
    post:
      operationId: createShipKey
      summary: End the tenant's key that can only ship logs, and get another
      responses: {
        "201": {description: The new key, content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/logs:
    parameters: [{$ref: "#/components/parameters/tenant"}]
    post:
      operationId: receiveLogs
      summary: Take what `basisd log ship` sends, whole or not at all. A shipping key will do
      requestBody: {description: "An OTLP ExportLogsServiceRequest, which may be compressed with gzip", content: {application/x-protobuf: {}, application/json: {}}}
      responses: {
        "200": {description: An empty ExportLogsServiceResponse, content: {application/x-protobuf: {}, application/json: {schema: {type: object}}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "404": *refusal, "413": *refusal, "422": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/usage:
    parameters: [{$ref: "#/components/parameters/tenant"}]
    get:
      operationId: getUsage
      summary: Read what the tenant has used
      responses: {
        "200": {description: Its usage, content: {application/json: {schema: {$ref: "#/components/schemas/Usage"}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/calls:
    parameters: [{$ref: "#/components/parameters/tenant"}]
    get:
      operationId: listCalls
      summary: Read the tenant's audit log
      parameters:
        - {name: session, in: query, schema: {type: string}}
        - {name: tool, in: query, schema: {type: string}}
        - {name: outcome, in: query, schema: {type: string}, description: An outcome or withheld}
        - {name: id, in: query, schema: {type: string}}
        - {name: agent, in: query, schema: {type: string}}
        - {name: user, in: query, schema: {type: string}}
        - {name: host, in: query, schema: {type: string}}
        - {name: machine, in: query, schema: {type: string}}
        - {name: rule, in: query, schema: {type: string}, description: A hook that gave any answer but allow}
        - {name: answer, in: query, schema: {type: string}, description: The approval's answer}
        - {name: by, in: query, schema: {type: string}, description: The approval's by}
        - {name: approver, in: query, schema: {type: string}, description: The approval's user}
        - {name: q, in: query, schema: {type: string}, description: Whole words that a call must all have}
        - {name: since, in: query, schema: {type: string}, description: "A span such as 7d, a date in UTC, or an RFC 3339 time"}
        - {name: until, in: query, schema: {type: string}, description: As since. A date includes its day}
        - {name: from, in: query, schema: {enum: [sessions, machines], default: sessions}, description: The tenant's own sessions or what was shipped}
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
      responses: {
        "200": {description: The newest first, content: {application/json: {schema: {type: object, required: [calls], properties: {calls: {type: array, items: {$ref: "#/components/schemas/Call"}}, next: {$ref: "#/components/schemas/Next"}}}}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions:
    parameters: [{$ref: "#/components/parameters/tenant"}]
    post:
      operationId: createSession
      summary: Make a private copy. A refusal leaves nothing behind
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}}
      responses: {
        "201": {description: With its mcp_token, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "404": *refusal, "413": *refusal, "422": *refusal, "429": *refusal, "5XX": *refusal }
    get:
      operationId: listSessions
      summary: List the sessions
      parameters:
        - {$ref: "#/components/parameters/cursor"}
        - {$ref: "#/components/parameters/limit"}
      responses: {
        "200": {description: The newest first, content: {application/json: {schema: {type: object, required: [sessions], properties: {sessions: {type: array, items: {$ref: "#/components/schemas/Session"}}, next: {$ref: "#/components/schemas/Next"}}}}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    get:
      operationId: getSession
      summary: Read a session
      responses: {
        "200": {description: The session, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
    delete:
      operationId: deleteSession
      summary: Cancel its run and remove it with its copy
      responses: {
        "204": {description: Removed},
        "401": *refusal, "403": *refusal, "404": *refusal, "409": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/token:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    post:
      operationId: createToken
      summary: End the session's token and get another
      responses: {
        "201": {description: With its mcp_token, content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/diff:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    get:
      operationId: getDiff
      summary: Get the copy's changes
      responses: {
        "200": {description: A patch for git apply, content: {text/x-diff: {schema: {type: string}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "422": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/approvals:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    get:
      operationId: listApprovals
      summary: List the calls that wait for a person
      responses: {
        "200": {description: The oldest first, content: {application/json: {schema: {type: object, required: [approvals], properties: {approvals: {type: array, items: {$ref: "#/components/schemas/Approval"}}}}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/approvals/{approval}:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}, {name: approval, in: path, required: true, schema: {type: string}}]
    post:
      operationId: answerApproval
      summary: Allow or deny a call
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [allow], properties: {allow: {type: boolean}}}}}}
      responses: {
        "200": {description: The answer, content: {application/json: {schema: {type: object, required: [id, allow], properties: {id: {type: string}, allow: {type: boolean}}}}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "404": *refusal, "413": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/messages:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    post:
      operationId: sendMessage
      summary: Start a run. No text takes up a run that did not finish
      requestBody: {required: true, content: {application/json: {schema: {type: object, properties: {text: {type: string}}}}}}
      responses: {
        "202": {description: It has started, content: {application/json: {schema: {type: object, required: [run_id], properties: {run_id: {type: string}}}}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "404": *refusal, "409": *refusal, "413": *refusal, "422": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/cancel:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    post:
      operationId: cancelRun
      summary: Stop the run and wait for it to end
      responses: {
        "200": {description: Whether there was one, content: {application/json: {schema: {type: object, required: [cancelled], properties: {cancelled: {type: boolean}}}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/events:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    get:
      operationId: listEvents
      summary: Read the stored events
      parameters:
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
      responses: {
        "200": {description: In order, content: {application/json: {schema: {type: object, required: [session_id, events], properties: {session_id: {type: string}, events: {type: array, items: {$ref: "#/components/schemas/Event"}}}}}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/stream:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    get:
      operationId: streamEvents
      summary: Follow the events through every run. A frame's id is its seq and its data an Event
      parameters:
        - {$ref: "#/components/parameters/after"}
        - {name: Last-Event-ID, in: header, description: Takes the place of after, schema: {type: integer, minimum: 0}}
      responses: {
        "200": {description: Server-sent events, content: {text/event-stream: {}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/transcript:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    get:
      operationId: getTranscript
      summary: Read the conversation
      responses: {
        "200": {description: All of it, content: {application/json: {schema: {$ref: "#/components/schemas/Transcript"}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/tools:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    get:
      operationId: listTools
      summary: List the session's tools (its token too)
      responses: {
        "200": {description: By name, content: {application/json: {schema: {type: object, required: [tools], properties: {tools: {type: array, items: {$ref: "#/components/schemas/Tool"}}}}}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "422": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/tools/{tool}:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}, {name: tool, in: path, required: true, schema: {type: string}}]
    post:
      operationId: callTool
      summary: Make a governed call with this input (its token too)
      requestBody: {content: {application/json: {schema: {type: object}}}}
      responses: {
        "200": {description: However the call ended, content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}},
        "400": *refusal, "401": *refusal, "403": *refusal, "404": *refusal, "413": *refusal, "422": *refusal, "429": *refusal, "5XX": *refusal }
  /v1/tenants/{tenant}/sessions/{session}/mcp:
    parameters: [{$ref: "#/components/parameters/tenant"}, {$ref: "#/components/parameters/session"}]
    post:
      operationId: sendMCP
      summary: MCP's streamable HTTP (its token too)
      requestBody: {required: true, content: {application/json: {schema: {type: object}}}}
      responses: {
        "200": {description: The reply, content: {application/json: {schema: {type: object}}, text/event-stream: {}}},
        "202": {description: Taken},
        "400": {description: A refusal of the protocol, content: {"*/*": {}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "413": *refusal, "422": *refusal, "429": *refusal, "5XX": *refusal }
    get:
      operationId: listenMCP
      summary: Listen for MCP's notifications
      responses: {
        "200": {description: Server-sent events, content: {text/event-stream: {}}},
        "400": {description: A refusal of the protocol, content: {"*/*": {}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "422": *refusal, "429": *refusal, "5XX": *refusal }
    delete:
      operationId: endMCP
      summary: End an MCP session
      responses: {
        "200": {description: Ended},
        "400": {description: A refusal of the protocol, content: {"*/*": {}}},
        "401": *refusal, "403": *refusal, "404": *refusal, "422": *refusal, "429": *refusal, "5XX": *refusal }

components:
  securitySchemes:
    key: {type: http, scheme: bearer, description: "The admin token, a tenant's or a visitor's key, or a session's token. `basisd dev` needs none"}
  parameters:
    tenant: {name: tenant, in: path, required: true, schema: {type: string}}
    session: {name: session, in: path, required: true, schema: {type: string}}
    cursor: {name: cursor, in: query, description: The next of the page before, schema: {type: string}}
    limit: {name: limit, in: query, description: "By default 50 sessions, 100 calls or 1000 events", schema: {type: integer, minimum: 1, maximum: 1000}}
    after: {name: after, in: query, description: Only events with a greater seq, schema: {type: integer, minimum: 0}}
  responses:
    Refusal: {description: What is wrong and what to do, content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message, hint]
          properties:
            code: {enum: [bad_request, unauthorized, forbidden, not_found, wrong_method, conflict, too_large, refused, over_limit, internal, no_model, unavailable]}
            message: {type: string, minLength: 1}
            hint: {type: string, minLength: 1}
    Next: {type: string, description: The cursor of the next page. Absent if there is none}
    Named: {type: object, required: [name, description], properties: {name: &text {type: string}, description: *text }}
    Key: {type: object, required: [id, api_key], properties: {id: *text, api_key: {type: string, description: Shown only here}}}
    Settings:
      type: object
      properties:
        roots: {type: array, items: *text, description: Absolute folders that it may copy from}
        git_prefixes: {type: array, items: *text, description: URLs that it may clone under}
        demos: {type: array, items: *text, description: Those that it may open in a playground}
        token_budget: {type: integer, minimum: 0, description: For all time. 0 is no cap}
        max_sessions: {type: integer, minimum: 0, description: 0 sets 100}
        max_runs: {type: integer, minimum: 0, description: At once. 0 sets 4}
    NewTenant:
      $ref: "#/components/schemas/Settings"
      required: [id]
      properties: {id: {type: string, pattern: "^[a-z0-9][a-z0-9_-]{0,62}$"}}
    Tenant:
      $ref: "#/components/schemas/Settings"
      required: [id, created, roots, git_prefixes, demos, token_budget, max_sessions, max_runs]
      properties: {id: *text, created: &time {type: string, format: date-time}}
    Usage:
      type: object
      required: [tokens, token_budget, sessions, runs]
      properties: {tokens: &count {type: integer, minimum: 0}, token_budget: *count, sessions: *count, runs: {type: integer, description: Going now}}
    Tokens:
      type: object
      required: [input_tokens, output_tokens, cache_read_tokens, cache_write_tokens]
      properties: {input_tokens: *count, output_tokens: *count, cache_read_tokens: *count, cache_write_tokens: *count }
    Order:
      type: object
      properties:
        workspace: {type: string, description: "demo:NAME, a folder or a git URL. With none the copy starts empty"}
        ref: {type: string, description: "A git URL's branch, tag or full commit id"}
        bundle: {type: string, description: With none it is a parent session}
    Kind: {enum: [demo, path, git, empty]}
    Status: {enum: [new, running, ok, stopped, cancelled, error, interrupted]}
    Outcome: {enum: [ok, error, denied, invalid, unknown, interrupted, running, skipped]}
    Session:
      type: object
      required: [session_id, tenant, workspace, workspace_kind, files, bytes, created, title, status, usage, seq, mcp_url]
      properties:
        session_id: *text
        tenant: *text
        workspace: {type: string, description: The source without any credentials}
        workspace_kind: {$ref: "#/components/schemas/Kind"}
        ref: *text
        bundle: *text
        files: *count
        bytes: *count
        skipped: {type: array, items: *text, description: The first 100 paths that were not copied}
        created: *time
        title: {type: string, description: The start of its first message}
        status: {$ref: "#/components/schemas/Status"}
        usage: {$ref: "#/components/schemas/Tokens"}
        seq: {type: integer, description: Of its last event}
        mcp_url: *text
        mcp_token: {type: string, description: Reaches only this session's tools. Shown only when it is made}
    Tool:
      type: object
      required: [name, description, input_schema, source, side_effect]
      properties: {name: *text, description: *text, input_schema: &object {type: object}, output_schema: *object, mcp: *object, source: *text, side_effect: *text }
    Result:
      type: object
      required: [outcome, output]
      properties:
        outcome: {$ref: "#/components/schemas/Outcome"}
        output: {type: string, description: The tool's text or why it did not run}
        structured: {}
        content: {type: array, items: *object, description: Only if text is not all of it}
    Approval:
      type: object
      required: [id, session_id, tool, input, action, hook, reason, asked]
      properties:
        id: {type: string, description: The call's}
        session_id: *text
        tool: *text
        input: {type: object, description: As it would run}
        action: {type: object, description: What it would do as hooks are told it}
        hook: *text
        reason: *text
        asked: *time
    Call:
      type: object
      description: A session's call always has tenant and session. A shipped one has machine.
      required: [id, time, user, workspace, agent, tool, input, decision, steps, policy_digest, outcome, duration_ms]
      properties: {
        id: *text, time: *time, user: *text, workspace: *text, tenant: *text, session: *text, agent: *text, tool: *text,
        input: {}, input_sha256: *text, defaults: {}, final_input: {}, final_input_sha256: *text, masked: {type: boolean},
        marks: {type: array, items: *text}, host: *text, machine: *text, action: *object, foreign: *object, ran: {enum: [ok, error]},
        approval: *object, altered: {type: boolean}, not_started: {type: boolean},
        decision: {enum: [allow, deny, ask]}, decided_by: *text, reason: *text, steps: {type: array, items: *object }, policy_digest: *text,
        outcome: {$ref: "#/components/schemas/Outcome"}, output_bytes: *count, duration_ms: {type: number}}
    ToolCalls:
      type: array
      items: {type: object, required: [id, model_id, tool, input], properties: {id: *text, model_id: *text, tool: *text, input: {}}}
    Event:
      type: object
      required: [seq, type, time, run_id]
      properties: {
        seq: {type: integer, minimum: 1, description: Counts through the whole session with no gaps},
        type: {enum: [run_started, assistant_delta, assistant_message, tool_started, tool_progress, tool_completed, permission_requested,
          permission_resolved, agent_spawned, agent_finished, compaction_completed, usage, retry, notice, run_finished]},
        time: *time, run_id: *text, agent: *text, text: *text, bundle: *text,
        schema: {const: 1}, session_id: *text, workspace: *text, workspace_kind: {$ref: "#/components/schemas/Kind"}, model: *text, provider: *text,
        context_files: &names {type: array, items: *text }, skills: *names, tools: *names,
        calls: {$ref: "#/components/schemas/ToolCalls"}, call_id: *text, tool: *text, input: {}, done: {type: number}, total: {type: number},
        hook: *text, allowed: {type: boolean}, outcome: {$ref: "#/components/schemas/Outcome"}, output: *text, images: {type: array, items: *object },
        kept: *count, attempt: *count, wait_ms: *count,
        status: {$ref: "#/components/schemas/Status"}, stopped_by: {enum: [deadline, tool_budget, token_budget, max_steps, output_limit]},
        error: *text, usage: {$ref: "#/components/schemas/Tokens"}}
    Transcript:
      type: object
      required: [session_id, workspace, workspace_kind, status, usage, messages]
      properties:
        session_id: *text
        workspace: *text
        workspace_kind: {$ref: "#/components/schemas/Kind"}
        status: {$ref: "#/components/schemas/Status"}
        usage: {$ref: "#/components/schemas/Tokens"}
        messages:
          type: array
          items:
            type: object
            required: [seq, time, role, text]
            properties: {
              seq: *count, time: *time, role: {enum: [user, assistant, tool]}, agent: *text, text: *text,
              calls: {$ref: "#/components/schemas/ToolCalls"}, call_id: *text, tool: *text, outcome: {$ref: "#/components/schemas/Outcome"}}
