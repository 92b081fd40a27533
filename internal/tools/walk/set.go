package walk

import "strings"

// byteSet is a bracket expression, such as [a-z_]. It has a bit for each byte, since an ignore file may be made of them.
type byteSet [256 / 8]byte

var anyByte = new(byteSet).invert()

func (s *byteSet) has(b byte) bool { return s[b/8]&(1<<(b%8)) != 0 }

// namedSets holds each [:name:] as pairs of first and last bytes.
var namedSets = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f",
	"digit": "09", "graph": "!~", "lower": "az", "print": " ~",
	"punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
}

func (s *byteSet) add(first, last byte) {
	for b := int(first); b <= int(last); b++ {
		s[b/8] |= 1 << (b % 8)
	}
}

func (s *byteSet) invert() *byteSet {
	for i := range s {
		s[i] = ^s[i]
	}
	return s
}

// parseSet reads from after a [ to its ]. The set is nil if it is malformed.
func parseSet(text string) (set *byteSet, rest string) {
	negated := strings.HasPrefix(text, "!") || strings.HasPrefix(text, "^")
	if negated {
		text = text[1:]
	}
	set = new(byteSet)
	for isFirst := true; text != ""; isFirst = false {
		if text[0] != ']' || isFirst {
			text = set.addMember(text)
		} else if negated {
			return set.invert(), text[1:]
		} else {
			return set, text[1:]
		}
	}
	return nil, ""
}

// addMember takes a name, a range or a byte from the front of text. A bad one leaves no rest.
func (s *byteSet) addMember(text string) (rest string) {
	if inner, ok := strings.CutPrefix(text, "[:"); ok {
		inner, rest, _ = strings.Cut(inner, "]")
		if name, ok := strings.CutSuffix(inner, ":"); ok {
			pairs := namedSets[name]
			if pairs == "" {
				return ""
			}
			for i := 0; i < len(pairs); i += 2 {
				s.add(pairs[i], pairs[i+1])
			}
			return rest
		}
	}
	first, rest := cutByte(text)
	s.add(first, first) // even where a range runs backwards
	if len(rest) > 1 && rest[0] == '-' && rest[1] != ']' {
		var last byte
		last, rest = cutByte(rest[1:])
		s.add(first, last)
	}
	return rest
}

// cutByte takes one byte, which may be escaped.
func cutByte(text string) (byte, string) {
	if len(text) > 1 && text[0] == '\\' {
		text = text[1:]
	}
	return text[0], text[1:]
}
