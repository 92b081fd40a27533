#!/usr/bin/env node
// A plugin in JavaScript, with one tool that finds prime factors. To run it, copy plugins/proto/plugin.proto into this
// folder, run `npm install`, and give this file as the `command` of a plugin.
import { setImmediate } from "node:timers/promises";
import { serve } from "./serve.mjs";

async function factor(n, { signal, progress }) {
  const factors = [];
  for (let divisor = 2n; divisor * divisor <= n; divisor++) {
    for (; n % divisor === 0n; n /= divisor) factors.push(divisor);
    if (divisor % 1_000_000n === 0n) {
      progress(Number(divisor), Math.floor(Math.sqrt(Number(n))), "trying divisors");
      await setImmediate(); // a busy loop would hear of no cancellation, and answer no ping
      if (signal.aborted) {
        console.error(`[INFO] gave up at ${divisor}`);
        throw signal.reason;
      }
    }
  }
  return n > 1n ? [...factors, n] : factors;
}

serve(({ max_digits: maxDigits = 30 }) => {
  if (!Number.isInteger(maxDigits)) throw new Error("its config: max_digits must be a whole number");
  return {
    factor: {
      description: "Find the prime factors of a whole number.",
      inputSchema: { type: "object", properties: { n: { type: "integer", minimum: 2 } }, required: ["n"], additionalProperties: false },
      async run({ n }, call) {
        if (typeof n === "number" && !Number.isSafeInteger(n)) throw new Error("n would be rounded: write it in plain digits");
        if (String(n).length > maxDigits) throw new Error(`n has more than ${maxDigits} digits`);
        return { n, factors: await factor(BigInt(n), call) };
      },
    },
  };
});
