package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

var itemFields = map[string][]string{
	"message":              strings.Fields("type id status role content phase"),
	"reasoning":            strings.Fields("type id status summary content encrypted_content"),
	"function_call":        strings.Fields("type id status call_id name arguments"),
	"function_call_output": strings.Fields("type id status call_id output"),
}

// An item is an entry of a Responses request's input, of any type.
type item struct {
	Type, ID, Role, Name string
	Content, Output      itemParts
	Arguments            *string
	Summary              []object
	CallID               string `json:"call_id"`
	Encrypted            string `json:"encrypted_content"`
}

func (it *item) UnmarshalJSON(data []byte) error {
	type plain item
	if err := json.Unmarshal(data, (*plain)(it)); err != nil {
		return err
	}
	it.Type = cmp.Or(it.Type, "message")
	if unknown, _ := decode(data, itemFields[it.Type], new(any)); unknown != "" {
		return fmt.Errorf("unknown parameter '%s' in an item of type '%s'", unknown, it.Type)
	}
	return nil
}

type itemPart struct {
	Type, Text, Refusal, Detail string
	Annotations, Logprobs       []object
	Image                       string `json:"image_url"`
}

type itemParts []itemPart

// UnmarshalJSON gives a bare string the type "string", which every role takes.
func (ps *itemParts) UnmarshalJSON(data []byte) error {
	err := decodeContent(data, (*[]itemPart)(ps))
	if err == nil && data[0] == '"' {
		(*ps)[0].Type = "string"
	}
	return err
}

func (ps itemParts) check(at, role string) *fault {
	types := []string{"string", "input_text", "input_image"}
	if role == "assistant" {
		types = []string{"string", "output_text", "refusal"}
	}
	if len(ps) == 0 {
		return badParam(at, "missing_required_parameter", "expected a string or an array of parts.")
	}
	for _, p := range ps {
		switch {
		case !slices.Contains(types, p.Type):
			return badParam(at, "invalid_value", "supported types are %q.", types[1:])
		case p.Type == "input_image" && !isImageURL(p.Image):
			return badParam(at, "invalid_image_format", "expected a URL, or a base64 data URL of one of %q.", imageTypes)
		case role != "tool" && strings.TrimSpace(p.Text+p.Refusal+p.Image) == "":
			return badParam(at, "", "text must not be empty.")
		}
	}
	return nil
}

func (ps itemParts) message(role string) Message {
	m := Message{Role: role}
	var texts []string
	for _, p := range ps {
		if p.Type == "input_image" {
			m.Images++
		} else {
			texts = append(texts, p.Text+p.Refusal)
		}
	}
	m.Text = strings.Join(texts, "\n")
	return m
}

func (it item) isReply() bool {
	return it.Type == "function_call" || it.Type == "reasoning" || it.Role == "assistant"
}

// check behaves as the service does when it stores nothing.
func (it item) check(at string) *fault {
	switch {
	case it.Type == "message" && !slices.Contains([]string{"system", "developer", "user", "assistant"}, it.Role):
		return badParam(at+".role", "invalid_value", "supported values are 'system', 'developer', 'user' and 'assistant'.")
	case it.Type == "message":
		return it.Content.check(at+".content", it.Role)
	case it.Type == "reasoning" && it.Summary == nil:
		return badParam(at+".summary", "missing_required_parameter", "expected an array.")
	case it.Type == "reasoning" && it.Encrypted == "":
		message := "Item with id '" + it.ID + "' not found. Items are not persisted when `store` is set to false."
		return &fault{status: http.StatusNotFound, param: "input", message: message}
	case it.Type == "reasoning" && it.Encrypted != sign(Responses, it.ID):
		return badParam(at, "invalid_encrypted_content", "the encrypted content for item %s could not be verified.", it.ID)
	case it.Type == "reasoning":
		return nil
	case it.CallID == "" || len(it.CallID) > 64:
		return badParam(at+".call_id", "invalid_value", "expected a string of 1 to 64 characters.")
	case it.Type == "function_call_output":
		return it.Output.check(at+".output", "tool")
	case !openaiName.MatchString(it.Name):
		return badName(at)
	case it.Arguments == nil:
		return badParam(at+".arguments", "missing_required_parameter", "expected a string.")
	}
	return nil
}

func (r *responsesRequest) checkItems(signed *signedCalls) *fault {
	reasoned, seen := false, map[string]bool{}
	for i, it := range r.Input {
		if f := it.check(fmt.Sprintf("input[%d]", i)); f != nil {
			return f
		}
		reasoned = it.Type == "reasoning" || reasoned && it.isReply()
		switch {
		case it.ID != "" && seen[it.ID]:
			return invalid("Duplicate item found with id %s.", it.ID)
		case it.Type == "reasoning" && (i == len(r.Input)-1 || !r.Input[i+1].isReply()):
			return invalid("Item '%s' of type 'reasoning' was provided without its required following item.", it.ID)
		case it.Type == "function_call" && !reasoned && signed.owed(Responses, r.Model, it.CallID) != "":
			return invalid("Item '%s' of type 'function_call' was provided without its required 'reasoning' item.", it.CallID)
		}
		seen[it.ID] = true
	}
	return nil
}

// checkPairs wants each call answered once.
func (r *responsesRequest) checkPairs() *fault {
	var open []string
	for _, it := range r.Input {
		switch k := slices.Index(open, it.CallID); {
		case it.Type == "function_call":
			open = append(open, it.CallID)
		case it.Type == "function_call_output" && k < 0:
			return invalid("No tool call found for function call output with call_id %s.", it.CallID)
		case it.Type == "function_call_output":
			open = slices.Delete(open, k, k+1)
		}
	}
	if len(open) > 0 {
		return invalid("No tool output found for function call %s.", open[0])
	}
	return nil
}
