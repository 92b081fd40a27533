package guide

import (
	"fmt"
	"strings"
	"unicode"
)

// Expand turns "/name ARGUMENTS" into the text of that template, or else of that skill.
// Any other prompt is returned as it is, unless it is a slip away from such a name.
func (g *Guide) Expand(prompt string) (string, error) {
	rest, slashed := strings.CutPrefix(prompt, "/")
	end := strings.IndexFunc(rest+" ", unicode.IsSpace)
	if !slashed || end == 0 {
		return prompt, nil
	}
	word, arguments := rest[:end], rest[end:]
	var names []string
	for _, t := range g.Templates {
		if t.Name == word {
			return render(t.Render, arguments)
		}
		names = append(names, t.Name)
	}
	for _, s := range g.Skills {
		if s.Name == word {
			return render(s.Render, arguments)
		}
		names = append(names, s.Name)
	}
	for _, p := range g.Problems {
		stem := "/" + strings.ReplaceAll(word, ":", "/")
		if strings.HasSuffix(p.File, stem+".md") || strings.HasSuffix(p.File, stem+"/"+skillFile) {
			return "", fmt.Errorf("/%s cannot be used: %s: %s", word, p.Origin, p.Message)
		}
	}
	for _, name := range names {
		if nearMiss(strings.ToLower(word), strings.ToLower(name)) {
			const format = "no template or skill is called /%s: did you mean /%s? To send the prompt as it is, start it with a space"
			return "", fmt.Errorf(format, word, name)
		}
	}
	return prompt, nil
}

func render(with func(string) string, arguments string) (string, error) {
	if err := CheckArguments(strings.TrimSpace(arguments)); err != nil {
		return "", err
	}
	return with(arguments), nil
}

// nearMiss allows one slip of the keys, or a forgotten folder. It is stricter than package
// spell, because "/tmp is full" is a fine prompt in a workspace that has a /tag.
func nearMiss(word, name string) bool {
	if strings.HasSuffix(name, ":"+word) {
		return true
	}
	for word != "" && name != "" && word[0] == name[0] {
		word, name = word[1:], name[1:]
	}
	for word != "" && name != "" && word[len(word)-1] == name[len(name)-1] {
		word, name = word[:len(word)-1], name[:len(name)-1]
	}
	swapped := len(word) == 2 && len(name) == 2 && word[0] == name[1] && word[1] == name[0]
	return swapped || len(word) <= 1 && len(name) <= 1
}
