import { ask, isNew, rewrite, type Input, type Question, type Ruling } from "./ask.ts";

interface Call {
  tool: string;
  sessionID: string;
  callID: string;
}

/** One of OpenCode's own tools gives an output, and an MCP server's gives content. */
interface Result {
  output?: string;
  attachments?: unknown[];
  content?: unknown[];
  structuredContent?: unknown;
}

interface Part extends Call {
  type: string;
  state?: { status: string; input: Input; error?: string };
}

interface OpenCode {
  directory: string;
  client: { tui: { showToast(toast: { body: { message: string; variant: "warning" } }): Promise<unknown> } };
}

interface Hooks {
  "tool.execute.before"(call: Call, event: { args: Input }): Promise<void>;
  "tool.execute.after"(call: Call & { args: Input }, result: Result): Promise<void>;
  "experimental.chat.messages.transform"(nothing: object, event: { messages: { parts: Part[] }[] }): Promise<void>;
}

export async function Basisd({ directory, client }: OpenCode): Promise<Hooks> {
  /** What the model may read of each failed call. A refusal is ours, and so needs no review. */
  const errors = new Map<string, string>();
  const keyOf = (call: Call, error: string): string => JSON.stringify([call.sessionID, call.callID, error]);

  async function about(call: Call, rest: Pick<Question, "hook_event_name" | "tool_input" | "tool_response" | "error">): Promise<Ruling> {
    const ruling = await ask("opencode", { session_id: call.sessionID, tool_use_id: call.callID, cwd: directory, tool_name: call.tool, ...rest });
    if (ruling.notice) void client.tui.showToast({ body: { message: ruling.notice, variant: "warning" } }).catch(() => {});
    return ruling;
  }

  return {
    async "tool.execute.before"(call, event) {
      if (!isNew(event)) return;
      const ruling = await about(call, { hook_event_name: "PreToolUse", tool_input: event.args });
      if (ruling.decision) {
        const reason = ruling.reason ?? "denied";
        errors.set(keyOf(call, reason), reason);
        throw new Error(reason);
      }
      rewrite(event.args, ruling);
    },

    async "tool.execute.after"(call, result) {
      if (!isNew(result)) return;
      const tool_response = result.output ?? { content: result.content, structuredContent: result.structuredContent };
      const { output } = await about(call, { hook_event_name: "PostToolUse", tool_input: call.args, tool_response });
      if (output && result.output !== undefined) Object.assign(result, { output: output.text, attachments: [] });
      else if (output) Object.assign(result, { content: [{ type: "text", text: output.text }], structuredContent: undefined });
    },

    // A tool that throws skips the hook above, so its error is reviewed on its way to the model.
    async "experimental.chat.messages.transform"(_, event) {
      if (!isNew(event)) return;
      for (const part of event.messages.flatMap((message) => message.parts)) {
        const { state } = part;
        if (part.type !== "tool" || state?.error === undefined) continue;
        const key = keyOf(part, state.error);
        if (!errors.has(key)) {
          const { output } = await about(part, { hook_event_name: "PostToolUseFailure", tool_input: state.input, error: state.error });
          errors.set(key, output?.text ?? state.error);
        }
        state.error = errors.get(key);
      }
    },
  };
}
