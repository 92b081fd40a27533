package ship

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	maxParts = 40 * MaxLines // a record of ours has about 20
	maxDepth = 32
)

// budget is how many more parts a request may have. Two bytes on the wire can become two hundred in memory, so they are counted first.
type budget int

// coversProtobuf stops counting where the message is malformed or too deep, as the decoder will.
func (b *budget) coversProtobuf(message []byte, kind protoreflect.MessageDescriptor, depth int) bool {
	for len(message) > 0 && depth >= 0 && *b >= 0 {
		number, wire, n := protowire.ConsumeField(message)
		if n < 0 {
			break
		}
		if field := kind.Fields().ByNumber(number); field != nil && wire == protowire.BytesType {
			if field.IsList() || field.Message() != nil {
				*b--
			}
			if field.Message() != nil {
				_, _, tag := protowire.ConsumeTag(message)
				inner, _ := protowire.ConsumeBytes(message[tag:])
				b.coversProtobuf(inner, field.Message(), depth-1)
			}
		}
		message = message[n:]
	}
	return *b >= 0
}

// coversJSON counts objects, and whatever else is in a list.
func (b *budget) coversJSON(text []byte) bool {
	for tokens := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true)); *b >= 0; {
		within, _ := tokens.StackIndex(tokens.StackDepth())
		token, err := tokens.ReadToken()
		if err != nil {
			break
		}
		if token.Kind() == '{' || within == '[' && token.Kind() != ']' {
			*b--
		}
	}
	return *b >= 0
}
