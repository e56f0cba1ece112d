package model

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// maxExamples bounds those of one regex.
const maxExamples = 32

// examples returns some values for which a comparison holds, and at least one.
func (t *term) examples() []string {
	switch {
	case t.operator == "=^":
		return []string{anyLabel + t.text}
	case t.operator == "^=" && aspectOf(t.field) == ByHost:
		return []string{t.text + "example"}
	case t.operator != "~":
		return []string{t.text}
	}
	parsed, err := syntax.Parse(t.text, syntax.Perl)
	if err != nil {
		return []string{"x"}
	}
	examples := examplesOf(parsed)
	if i := slices.Index(examples, ""); i >= 0 {
		examples[i] = "x"
	}
	return examples
}

// examplesOf takes each alternative, the ends of each range, and each part as often as it may come, up to twice.
func examplesOf(re *syntax.Regexp) (all []string) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase != 0 {
			return []string{strings.ToLower(string(re.Rune))}
		}
		return []string{string(re.Rune)}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []string{"x"}
	case syntax.OpCharClass:
		all = []string{memberOf(re.Rune)}
		for _, end := range re.Rune {
			if end < unicode.MaxASCII && (unicode.IsLetter(end) || unicode.IsDigit(end)) && !slices.Contains(all, string(end)) {
				all = append(all, string(end))
			}
		}
	case syntax.OpCapture:
		return examplesOf(re.Sub[0])
	case syntax.OpStar, syntax.OpQuest, syntax.OpPlus:
		all = examplesOf(re.Sub[0])
		if re.Op != syntax.OpQuest {
			all = append(all, all[0]+all[0])
		}
		if re.Op != syntax.OpPlus {
			all = append(all, "")
		}
	case syntax.OpRepeat:
		for _, once := range examplesOf(re.Sub[0]) {
			all = append(all, strings.Repeat(once, max(re.Min, min(re.Max, 1))))
		}
	case syntax.OpAlternate:
		for _, part := range re.Sub {
			all = append(all, examplesOf(part)...)
		}
	case syntax.OpConcat:
		all = examplesOfSequence(re.Sub)
	default:
		return []string{""}
	}
	return all[:min(len(all), maxExamples)]
}

// examplesOfSequence varies one part at a time.
func examplesOfSequence(parts []*syntax.Regexp) []string {
	all := []string{""}
	for _, part := range parts {
		start, ends := all[0], examplesOf(part)
		for i := range all {
			all[i] += ends[0]
		}
		for _, end := range ends[1:] {
			if len(all) < maxExamples {
				all = append(all, start+end)
			}
		}
	}
	return all
}

// memberOf picks a character that needs no escape from the ranges of a class, if it has one.
func memberOf(ranges []rune) string {
	for _, c := range "x1X-_./" {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= c && c <= ranges[i+1] {
				return string(c)
			}
		}
	}
	if i := slices.IndexFunc(ranges, unicode.IsGraphic); i >= 0 {
		return string(ranges[i])
	}
	return ""
}
