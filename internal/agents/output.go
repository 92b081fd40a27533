package agents

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/basisd/basisd/internal/rawjson"
	"github.com/basisd/basisd/tool"
)

// Result returns the output of a call that has run: as text if the tool has a plain one, else as its JSON.
func (r *Request) Result() tool.Result {
	output, failed := r.output, r.failed
	o := objectOf(output)
	if r.Agent == gemini && o.has("llmContent") {
		output, failed = o["llmContent"], o.has("error")
	}
	text, ok := plainText(output)
	if shape, known := claudeShapes[r.Tool]; known && r.Agent == claude && !ok {
		text, ok = shape.read(o)
	}
	if r.Agent == cursor && r.Like == execute && !ok {
		text, ok = joined(o, "output", "stdout", "stderr")
	}
	if !ok {
		text = string(rawjson.Must(output))
	}
	if problem := objectOf(o["error"]).text("message"); r.Agent == gemini && !strings.Contains(text, problem) {
		text, ok = text+"\n"+problem, true // its model reads this too
	}
	result := tool.Text(text)
	if !ok && rawjson.IsObject(output) {
		result.Structured = json.RawMessage(text)
	}
	result.IsError = failed || string(o["isError"]) == "true"
	return result
}

// plainText reads a string, or the parts of a result if they hold nothing but text.
func plainText(value json.RawMessage) (string, bool) {
	if text, ok := textOf(value); ok {
		return text, true
	}
	if o := objectOf(value); o != nil {
		for key := range o {
			if o.has(key) && !slices.Contains([]string{"type", "text", "content", "isError"}, key) {
				return "", false
			}
		}
		if o.has("content") && !o.has("text") {
			return plainText(o["content"])
		}
		text, ok := textOf(o["text"])
		return text, ok && !o.has("content")
	}
	var parts []json.RawMessage
	if json.Unmarshal(value, &parts) != nil {
		return "", false
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		var ok bool
		if texts[i], ok = plainText(part); !ok {
			return "", false
		}
	}
	return strings.Join(texts, "\n"), true
}

// joined returns the texts at the keys, each starting on its own line, and whether there were any.
func joined(o object, keys ...string) (all string, found bool) {
	for _, key := range keys {
		text, ok := textOf(o[key])
		if all != "" && text != "" && !strings.HasSuffix(all, "\n") {
			all += "\n"
		}
		all, found = all+text, found || ok
	}
	return all, found
}

// claudeShapes is how Claude Code wraps the text that its tools return.
var claudeShapes = map[string]struct {
	read  func(output object) (string, bool)
	write func(text string, input object) message
}{
	"Bash": {
		func(o object) (string, bool) { return joined(o, "stdout", "stderr") },
		func(text string, _ object) message {
			return message{"stdout": text, "stderr": "", "interrupted": false, "isImage": false}
		},
	},
	"Read": {
		func(o object) (string, bool) { return joined(objectOf(o["file"]), "content") },
		func(text string, input object) message {
			start, count := 1, len(linesOf(text))
			_ = json.Unmarshal(input["offset"], &start)
			return message{"type": "text", "file": message{
				"filePath": input.text("file_path"), "content": text, "numLines": count, "startLine": start, "totalLines": start - 1 + count,
			}}
		},
	},
	"Grep": {
		matchesOf,
		func(text string, _ object) message {
			return message{"mode": "content", "content": text, "numLines": len(linesOf(text)), "numFiles": 0, "filenames": []string{}}
		},
	},
	"Glob": {
		matchesOf,
		func(text string, _ object) message {
			return message{"filenames": linesOf(text), "numFiles": len(linesOf(text)), "durationMs": 0, "truncated": false}
		},
	},
}

func matchesOf(o object) (string, bool) {
	if text, ok := textOf(o["content"]); ok {
		return text, true
	}
	return strings.Join(o.texts("filenames"), "\n"), o.texts("filenames") != nil
}

func linesOf(text string) []string {
	if text == "" {
		return []string{}
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}
