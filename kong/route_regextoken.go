package kong

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

// This file cuts a regular expression into tokens in one pass, so that its cost is
// known before any parser sees it. It takes any text, and judges none.

type tokenKind uint8

const (
	// literalToken is one character, however it is spelt.
	literalToken tokenKind = iota
	// setToken is a set with a name: \d, \pL or [:alpha:].
	setToken
	// escapeToken is any other escape, such as \b, \1 or a whole \Q...\E.
	escapeToken
	classOpenToken
	classCloseToken
	// rangeToken is a hyphen with an item of its class on each side.
	rangeToken
	// groupOpenToken includes the group's flags or name.
	groupOpenToken
	groupCloseToken
	// flagsToken is a whole (?i).
	flagsToken
	repeatToken
	// operatorToken is one of . ^ $ and |.
	operatorToken
)

type regexToken struct {
	kind tokenKind
	text string
	// char is what a literal stands for, and times how many copies a repeat needs.
	char  rune
	times int64
	// inClass is set between a class's brackets.
	inClass bool
}

func regexTokens(re string) iter.Seq[regexToken] {
	return func(yield func(regexToken) bool) {
		// A hyphen makes a range only after an item that does not itself end one.
		var inClass, mayRange bool
		for previous := (regexToken{}); re != ""; re = re[len(previous.text):] {
			var t regexToken
			switch {
			case re[0] == '\\':
				t = escapeAt(re)
			case inClass:
				t = classItemAt(re, previous.kind == classOpenToken, mayRange)
			default:
				t = syntaxAt(re)
			}
			t.inClass = inClass && t.kind != classCloseToken
			inClass = t.inClass || t.kind == classOpenToken
			mayRange = t.inClass && t.kind != rangeToken && previous.kind != rangeToken
			if !yield(t) {
				return
			}
			previous = t
		}
	}
}

func literalAt(re string) regexToken {
	char, size := utf8.DecodeRuneInString(re)
	return regexToken{kind: literalToken, text: re[:size], char: char}
}

// through returns the start of re, up to and including the first end. It looks no further
// than a name could reach, and returns nothing if there is no end.
func through(re, end string) string {
	i := strings.Index(re[:min(len(re), 64)], end)
	if i < 0 {
		return ""
	}
	return re[:i+len(end)]
}

func escapeAt(re string) regexToken {
	next := literalAt(re[1:])
	t := regexToken{kind: escapeToken, text: re[:1+len(next.text)]}
	switch c := next.char; {
	case c == 'x', c == 'p', c == 'P':
		size := len(`\pL`)
		if c == 'x' {
			size = len(`\x2f`)
		}
		t.text = re[:min(size, len(re))]
		if braced := through(re, "}"); braced != "" && re[2] == '{' {
			t.text = braced
		}
		if c != 'x' {
			t.kind = setToken
		} else if code, err := strconv.ParseUint(strings.Trim(t.text[2:], "{}"), 16, 24); err == nil {
			t.kind, t.char = literalToken, rune(code)
		}
	case c == 'Q':
		quoted, _, _ := strings.Cut(re, `\E`)
		t.text = re[:min(len(quoted)+2, len(re))]
	case strings.ContainsRune("dDsSwW", c):
		t.kind = setToken
	case strings.ContainsRune("afnrt", c):
		t.kind, t.char = literalToken, rune("\a\f\n\r\t"[strings.IndexRune("afnrt", c)])
	case c < utf8.RuneSelf && (c == '_' || !isWordChar(c)) && c != '<' && c != '>':
		t.kind, t.char = literalToken, c
	}
	return t
}

func classItemAt(re string, first, mayRange bool) regexToken {
	switch named := through(re, ":]"); {
	case re[0] == ']' && !first:
		return regexToken{kind: classCloseToken, text: "]"}
	case re[0] == '-' && mayRange && !strings.HasPrefix(re, "-]"):
		return regexToken{kind: rangeToken, text: "-"}
	case strings.HasPrefix(re, "[:") && len(named) > 4:
		return regexToken{kind: setToken, text: named}
	}
	return literalAt(re)
}

func syntaxAt(re string) regexToken {
	switch re[0] {
	case '[':
		if strings.HasPrefix(re, "[^") {
			return regexToken{kind: classOpenToken, text: "[^"}
		}
		return regexToken{kind: classOpenToken, text: "["}
	case '(':
		return groupAt(re)
	case ')':
		return regexToken{kind: groupCloseToken, text: ")"}
	case '*', '+', '?':
		return regexToken{kind: repeatToken, text: re[:1], times: 1}
	case '.', '^', '$', '|':
		return regexToken{kind: operatorToken, text: re[:1]}
	case '{':
		text := through(re, "}")
		least, most, _ := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(text, "{"), "}"), ",")
		low, lowErr := strconv.ParseUint(least, 10, 20)
		high, highErr := strconv.ParseUint("0"+most, 10, 20)
		if lowErr == nil && highErr == nil {
			return regexToken{kind: repeatToken, text: text, times: int64(max(low, high, 1))}
		}
	}
	return literalAt(re)
}

func groupAt(re string) regexToken {
	rest, extended := strings.CutPrefix(re, "(?")
	if !extended {
		return regexToken{kind: groupOpenToken, text: "("}
	}
	after := strings.TrimLeft(rest, "imsUx-")
	flags := re[:len(re)-len(after)]
	switch named := through(re, ">"); {
	case strings.HasPrefix(after, ")"):
		return regexToken{kind: flagsToken, text: flags + ")"}
	case strings.HasPrefix(after, ":"):
		return regexToken{kind: groupOpenToken, text: flags + ":"}
	case onlyWordChars(groupName(named), ""):
		return regexToken{kind: groupOpenToken, text: named}
	}
	return regexToken{kind: groupOpenToken, text: "(?"}
}

// groupName returns the name in the text that opens a group, if it has one.
func groupName(opening string) string {
	for _, prefix := range []string{"(?P<", "(?<"} {
		if name, ok := strings.CutPrefix(opening, prefix); ok {
			return strings.TrimSuffix(name, ">")
		}
	}
	return ""
}

// flags returns those that a token sets or clears, such as "i-s".
func (t regexToken) flags() string {
	if t.kind != flagsToken && (t.kind != groupOpenToken || !strings.HasSuffix(t.text, ":")) {
		return ""
	}
	return t.text[2 : len(t.text)-1]
}

// property returns the name in \pL or \P{Greek}, and reports whether the token is such a set.
func (t regexToken) property() (string, bool) {
	if t.kind != setToken || !strings.EqualFold(t.text[:2], `\p`) {
		return "", false
	}
	return strings.TrimSuffix(strings.TrimPrefix(t.text[2:], "{"), "}"), true
}
