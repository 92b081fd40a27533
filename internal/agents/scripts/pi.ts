import { ask, isNew, rewrite, type Input, type Question, type Ruling } from "./ask.ts";

interface Call {
  toolName: string;
  toolCallId: string;
  input: Input;
  content?: unknown[];
  isError?: boolean;
}

interface Context {
  cwd: string;
  hasUI: boolean;
  sessionManager: { getSessionId(): string };
  ui: { confirm(title: string, message: string): Promise<boolean>; notify(message: string, level: "warning"): void };
}

interface Pi {
  on(event: "tool_call" | "tool_result", handler: (call: Call, context: Context) => Promise<object | undefined>): void;
}

async function about(call: Call, context: Context, rest: Pick<Question, "hook_event_name" | "tool_response" | "error">): Promise<Ruling> {
  if (!isNew(call)) return {};
  const ruling = await ask("pi", {
    session_id: context.sessionManager.getSessionId(),
    tool_use_id: call.toolCallId,
    cwd: context.cwd,
    tool_name: call.toolName,
    tool_input: call.input,
    can_ask: context.hasUI,
    ...rest,
  });
  if (ruling.notice && context.hasUI) context.ui.notify(ruling.notice, "warning");
  else if (ruling.notice) console.error(ruling.notice);
  return ruling;
}

export default function basisd(pi: Pi): void {
  pi.on("tool_call", async (call, context) => {
    const ruling = await about(call, context, { hook_event_name: "PreToolUse" });
    if (ruling.decision === "deny") return { block: true, reason: ruling.reason };
    rewrite(call.input, ruling);
    if (ruling.decision === "ask" && !(await context.ui.confirm(`Allow ${call.toolName}?`, `${ruling.reason}\n\n${JSON.stringify(call.input)}`))) {
      return { block: true, reason: `The user said no: ${ruling.reason}` };
    }
    return undefined;
  });

  pi.on("tool_result", async (call, context) => {
    const { output } = await about(
      call,
      context,
      call.isError ? { hook_event_name: "PostToolUseFailure", error: call.content } : { hook_event_name: "PostToolUse", tool_response: call.content },
    );
    return output && { content: [{ type: "text", text: output.text }], isError: output.is_error };
  });
}
