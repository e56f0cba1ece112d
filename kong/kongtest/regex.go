package kongtest

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// A regexFault is an error of Go's parser, which stands in for both PCRE and
// Rust's. The common ones are put in their words, and the others stay in Go's.
type regexFault struct {
	// pcre is empty for what only Rust refuses.
	pcre, rust string
	// Rust marks the bytes between from and to. PCRE stops at the byte stop.
	from, to, stop int
}

var (
	// inert matches the parts of a regex in which brackets and operators are text.
	inert      = regexp.MustCompile(`(?s)\\.|\[\^?\]?(\[:\w+:\]|\\.|[^\]\\])*\]`)
	innerGroup = regexp.MustCompile(`\([^()]*\)`)
	bareRepeat = regexp.MustCompile(`(^|\|)[*+?]|\([*+]`)
	// pcreOnly matches other escapes too, so that `\\1` is not taken for a back-reference.
	pcreOnly = regexp.MustCompile(`(?s)\(\?(<?[=!]|>)|\\.`)
)

func findRegexFault(re string) *regexFault {
	_, err := syntax.Parse(re, syntax.Perl)
	e, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return nil
	}
	blank := func(s string) string { return strings.Repeat("_", len(s)) }
	bare := inert.ReplaceAllStringFunc(re, blank)
	unpaired := bare
	for innerGroup.MatchString(unpaired) {
		unpaired = innerGroup.ReplaceAllStringFunc(unpaired, blank)
	}
	at, end := max(0, strings.Index(re, e.Expr)), len(re)
	switch repeat := bareRepeat.FindStringIndex(bare); {
	case e.Code == syntax.ErrMissingParen:
		at = max(0, strings.LastIndex(unpaired, "("))
		return &regexFault{"missing closing parenthesis", "unclosed group", at, at + 1, end}
	case e.Code == syntax.ErrUnexpectedParen:
		at = max(0, strings.Index(unpaired, ")"))
		return &regexFault{"unmatched closing parenthesis", "unopened group", at, at + 1, at}
	case e.Code == syntax.ErrMissingBracket:
		return &regexFault{"missing terminating ] for character class", "unclosed character class", at, at + 1, end}
	case e.Code == syntax.ErrInvalidCharRange:
		to := at + len(e.Expr)
		return &regexFault{"range out of order in character class", "invalid character class range, the start must be <= the end", at, to, to - 1}
	case e.Code == syntax.ErrTrailingBackslash:
		return &regexFault{`\ at end of pattern`, "incomplete escape sequence, reached end of pattern prematurely", end - 1, end, end}
	case e.Code == syntax.ErrMissingRepeatArgument && repeat != nil:
		at = repeat[1] - 1
		return &regexFault{"quantifier does not follow a repeatable item", "repetition operator missing expression", at, at + 1, at}
	}
	switch token := pcreOnly.FindString(e.Expr); {
	case isBackReference(token):
		return &regexFault{rust: "backreferences are not supported", from: at, to: at + len(token)}
	case strings.HasPrefix(token, "(") && token != "(?>":
		return &regexFault{rust: "look-around, including look-ahead and look-behind, is not supported", from: at, to: at + len(token)}
	}
	return &regexFault{string(e.Code), string(e.Code), at, at + len(e.Expr), at}
}

func isBackReference(token string) bool { return token >= `\1` && token <= `\9` }

func checkPCRE(re string) string {
	// What only PCRE has gives way to something harmless of the same length.
	fault := findRegexFault(pcreOnly.ReplaceAllStringFunc(re, func(token string) string {
		if token[0] == '(' {
			return "(" + strings.Repeat("_", len(token)-1)
		}
		if isBackReference(token) {
			return "__"
		}
		return token
	}))
	if fault == nil {
		return ""
	}
	where := ` in "` + re + `"`
	if fault.stop < len(re) {
		where += ` at "` + re[fault.stop:] + `"`
	}
	return "invalid regex: '" + re + "' (PCRE returned: pcre2_compile() failed: " + fault.pcre + where + ")"
}

func checkRustRegex(re string) string {
	fault := findRegexFault(re)
	if fault == nil {
		return ""
	}
	mark := strings.Repeat(" ", utf8.RuneCountInString(re[:fault.from])) + strings.Repeat("^", utf8.RuneCountInString(re[fault.from:fault.to]))
	return "regex parse error:\n    " + re + "\n    " + mark + "\nerror: " + fault.rust
}
