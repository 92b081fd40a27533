package surface

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/basisd/basisd/plugins/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"gopkg.in/yaml.v3"
)

// routes reads openapi.yaml, which the server's own tests hold to what it serves.
func routes(t *testing.T) (lines []string) {
	var file struct{ Paths map[string]map[string]any }
	must(t, yaml.Unmarshal(read(t, "../../server/api/openapi.yaml"), &file))
	for path, item := range file.Paths {
		for method := range item {
			if method != "parameters" {
				lines = append(lines, "route "+path+", "+strings.ToUpper(method))
			}
		}
	}
	return lines
}

func protocol() (lines []string) {
	file := protodesc.ToFileDescriptorProto(proto.File_plugin_proto)
	prefix := "proto " + file.GetPackage() + ", "
	short := func(name string) string { return strings.TrimPrefix(name, "."+file.GetPackage()+".") }
	stream := map[bool]string{true: "stream "}
	for _, service := range file.GetService() {
		for _, m := range service.GetMethod() {
			lines = append(lines, fmt.Sprintf("%srpc %s.%s(%s) returns (%s)", prefix, service.GetName(), m.GetName(),
				stream[m.GetClientStreaming()]+short(m.GetInputType()), stream[m.GetServerStreaming()]+short(m.GetOutputType())))
		}
	}
	var describe func(outer string, messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto)
	describe = func(outer string, messages []*descriptorpb.DescriptorProto, enums []*descriptorpb.EnumDescriptorProto) {
		for _, enum := range enums {
			for _, v := range enum.GetValue() {
				lines = append(lines, fmt.Sprintf("%senum %s, %s = %d", prefix, outer+enum.GetName(), v.GetName(), v.GetNumber()))
			}
		}
		for _, m := range messages {
			head := prefix + "message " + outer + m.GetName()
			lines = append(lines, head)
			for _, f := range m.GetField() {
				kind := cmp.Or(short(f.GetTypeName()), strings.ToLower(strings.TrimPrefix(f.GetType().String(), "TYPE_")))
				if f.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED {
					kind = "repeated " + kind
				} else if f.OneofIndex != nil {
					kind = "oneof " + m.GetOneofDecl()[f.GetOneofIndex()].GetName() + " " + kind
				}
				lines = append(lines, fmt.Sprintf("%s, %s %s = %d", head, kind, f.GetName(), f.GetNumber()))
			}
			describe(outer+m.GetName()+".", m.GetNestedType(), m.GetEnumType())
		}
	}
	describe("", file.GetMessageType(), file.GetEnumType())
	return lines
}
