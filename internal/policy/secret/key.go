package secret

import "strings"

const (
	armour  = "-----"
	keyLine = 40  // the least that a full line of a key has
	keyGap  = 256 // the most between two of them: headers, a line's number, a file's name
)

// readKey reads a private key from its BEGIN line on. Each line is a secret by itself, so that
// what is around the lines stays: their numbers, a diff's marks, the quotes of source code.
func readKey(found []match, text string, _, start int) []match {
	label, _, closed := strings.Cut(text[start:min(len(text), start+48)], armour)
	if !closed || !strings.Contains(label, "PRIVATE KEY") {
		return found
	}
	var short []match // since the last full line; the key's last line, if its END comes next
	i := start + len(label) + len(armour)
	for first, last := i, i; i < len(text) && i-last < keyGap; {
		end := skipKeyLine(text, i)
		switch run := text[i:end]; {
		case strings.HasPrefix(text[i:], armour):
			if last > first && strings.HasPrefix(strings.TrimLeft(text[i:min(len(text), i+16)], "-"), "END") {
				found = append(found, short...)
			}
			return found
		case text[i] == '\\' && run == "":
			if end++; strings.HasPrefix(text[end:], "n") || strings.HasPrefix(text[end:], "r") {
				end++
			}
		case run == "":
			end++
		case isKeyLine(run):
			found, short, last = append(found, match{i, end, "private-key"}), nil, end
		case len(run) >= 4 && strings.ContainsAny(run, upperCase+lowerCase) && endsLine(text[end:]):
			short = append(short, match{i, end, "private-key"})
		}
		i = end
	}
	return found
}

// skipKeyLine skips base64, in which some JSON encoders escape each slash.
func skipKeyLine(text string, i int) int {
	for i = base64.skip(text, i); strings.HasPrefix(text[i:], `\/`); {
		i = base64.skip(text, i+1)
	}
	return i
}

// isKeyLine tells one from a hash, a name or a path, which may come after a mere mention of the BEGIN line.
func isKeyLine(run string) bool {
	return len(run) >= keyLine && strings.ContainsAny(run, upperCase) && !isName(run) && (strings.Count(run, "/") < 3 || isRandom(run))
}

func endsLine(rest string) bool {
	return rest == "" || strings.IndexByte("\r\n\\\"' ", rest[0]) >= 0 || strings.HasPrefix(rest, armour)
}
