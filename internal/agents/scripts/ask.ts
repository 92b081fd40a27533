// Written by `basisd connect`, which replaces this file and removes it: do not edit it.
// It puts each tool call, and each output, to `basisd hook`.
import { execFile } from "node:child_process";
import { existsSync } from "node:fs";

const options: Options = { optional: false, standby: false };

interface Options {
  /** Without basisd, the agent works on unguarded. */
  optional: boolean;
  /** Only a repository that has been connected is guarded. */
  standby: boolean;
}

export interface Question {
  hook_event_name: "PreToolUse" | "PostToolUse" | "PostToolUseFailure";
  session_id: string;
  tool_use_id: string;
  cwd: string;
  tool_name: string;
  tool_input: Input;
  tool_response?: unknown;
  error?: unknown;
  can_ask?: boolean;
}

export interface Ruling {
  decision?: string;
  reason?: string;
  input?: Input | null;
  output?: { text: string; is_error: boolean };
  notice?: string;
}

export type Input = Record<string, unknown>;

// The user's settings and the project's may each load a copy of this file. The strictest options count, and one copy asks.
const everywhere = globalThis as { basisd1?: Options & { seen: WeakSet<object> } };
const shared = (everywhere.basisd1 ??= { ...options, seen: new WeakSet() });
shared.optional &&= options.optional;
shared.standby &&= options.standby;

/** Reports whether this is the first copy to be handed an event. */
export function isNew(event: object): boolean {
  return !shared.seen.has(event) && Boolean(shared.seen.add(event));
}

/** Runs the hook. It never rejects: a failure is a ruling that blocks the call, or hides its output. */
export function ask(agent: string, question: Question): Promise<Ruling> {
  const args = ["hook", agent, ...(shared.standby ? ["--standby"] : [])];
  return new Promise<Ruling>((resolve, reject) => {
    const hook = execFile("basisd", args, { cwd: question.cwd, timeout: 60_000, maxBuffer: Infinity }, (error, stdout, stderr) => {
      try {
        if (error && !existsSync(question.cwd)) throw new Error(`basisd cannot judge a call in ${question.cwd}, which is gone.`);
        if (error?.code === "ENOENT" && shared.optional) return resolve({});
        if (error?.code === "ENOENT") throw new Error("basisd is not on PATH, and every tool call needs it.");
        if (error) throw new Error(stderr.trim() || `basisd: ${error.message}`);
        resolve(JSON.parse(stdout) as Ruling);
      } catch (failure) {
        reject(failure);
      }
    });
    hook.stdin?.on("error", () => {}); // its exit code says why it stopped reading
    hook.stdin?.end(JSON.stringify(question));
  }).catch(({ message }: Error) => ({ decision: "deny", reason: message, output: { text: `The output is withheld. ${message}`, is_error: true } }));
}

/** Changes an input in place, since the agent runs the object that it handed over. */
export function rewrite(input: Input, ruling: Ruling): void {
  if (!ruling.input) return;
  for (const key of Object.keys(input)) delete input[key];
  Object.assign(input, ruling.input);
}
