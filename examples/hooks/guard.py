"""A resident hook: it starts once, and answers each request on a line of its own."""
import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    answer = {"decision": "allow"}
    if any(argv[0] == "git" and "--no-verify" in argv for argv in request["action"]["commands"]):
        answer = {"decision": "deny", "reason": "Let git's hooks run: leave out --no-verify."}
    # Without the flush, the answer would wait in a buffer until the hook timed out.
    print(json.dumps({"id": request["id"], **answer}), flush=True)
