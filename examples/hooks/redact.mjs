// A resident hook for after the call: it hides tokens before the caller reads them.
import { createInterface } from "node:readline";

for await (const line of createInterface({ input: process.stdin })) {
  const { id, output } = JSON.parse(line);
  const before = JSON.stringify(output); // a string for text, an object for a structured result
  const after = before.replaceAll(/tok_[A-Za-z0-9]{8,}/g, "[redacted]");
  const answer = after === before ? { decision: "allow" } : { decision: "replace", output: JSON.parse(after) };
  console.log(JSON.stringify({ id, ...answer }));
}
