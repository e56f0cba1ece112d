package kong

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kong has two dialects of regular expression. The expressions router compiles them with
// Rust's regex crate, and the traditional one with PCRE. traditional_compatible uses the
// crate, but has PCRE check each path too.

const (
	maxRegexLength = 4096
	maxRegexDepth  = 40
	// maxRegexCost is in the points that regexCost counts. The crate refuses a regex at
	// about 330,000, where its program takes 10 MB.
	maxRegexCost = 250_000
)

// checkRegex says why Kong would refuse a regex, as far as that can be told here.
func (p profile) checkRegex(re string, isPath bool) error {
	if len(re) > maxRegexLength {
		return fmt.Errorf("a regular expression has %d bytes; shorten it to %d", len(re), maxRegexLength)
	}
	if err := p.regexFault(re, isPath); err != nil {
		return fmt.Errorf("regular expression %.100q: %w", re, err)
	}
	return nil
}

func (p profile) regexFault(re string, isPath bool) error {
	if strings.ContainsFunc(re, isControl) {
		return errors.New("it has a control character; write that as an escape")
	}
	if p.regexCost(re) > maxRegexCost {
		return fmt.Errorf(`it costs more than %d points to compile; use fewer repeats, or ASCII classes in place of \w and \p`, maxRegexCost)
	}
	d := dialect{rust: p.flavor != Traditional, pcre: p.flavor == Traditional || (isPath && p.flavor != Expressions)}
	if d.pcre && hasBareClassName(re) {
		return errors.New("PCRE takes a class such as [:a:] or [.a.] for a name; write [[:alpha:]], or put another character first")
	}
	outline, err := d.outline(re)
	if err != nil {
		return err
	}
	_, err = syntax.Parse(outline, syntax.Perl)
	bad, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return nil
	}
	switch bad.Code {
	case syntax.ErrInvalidPerlOp, syntax.ErrInvalidEscape, syntax.ErrInvalidRepeatOp, syntax.ErrInvalidNamedCapture:
		if !d.rust {
			return nil // PCRE may well know it.
		}
		return fmt.Errorf("%s; the %s router has no look-around or back-references", bad.Code, p.flavor)
	}
	return errors.New(string(bad.Code))
}

// hasBareClassName reports whether a class starts and ends with the same one of : . and =.
func hasBareClassName(re string) bool {
	var opening, first, last string
	var items int
	for t := range regexTokens(re) {
		switch {
		case t.kind == classOpenToken:
			opening, items = t.text, 0
		case t.inClass && items == 0:
			first, items = t.text, 1
		case t.inClass:
			last, items = t.text, items+1
		case t.kind == classCloseToken && opening == "[" && items > 1 && strings.Contains(":.=", first) && strings.HasSuffix(last, first):
			return true
		}
	}
	return false
}

// A dialect says which engines must take a regex.
type dialect struct{ rust, pcre bool }

// outline refuses what Go takes and the dialect does not. It returns a regex with the
// same syntax for Go's parser to check, less the case folding and the Unicode tables,
// on which that parser can spend seconds.
func (d dialect) outline(re string) (string, error) {
	var (
		outline  strings.Builder
		previous = regexToken{kind: groupOpenToken}
		depth    int
		names    = map[string]bool{}
	)
	for t := range regexTokens(re) {
		if err := d.tokenFault(previous, t); err != nil {
			return "", err
		}
		previous = t
		switch name := groupName(t.text); {
		case t.kind == groupCloseToken:
			depth--
		case t.kind != groupOpenToken:
		case depth == maxRegexDepth:
			return "", fmt.Errorf("its groups are more than %d deep", maxRegexDepth)
		case name != "" && (names[name] || name[0] <= '9' || len(name) > 32):
			return "", fmt.Errorf("the group name %q must start with a letter, have at most 32, and be used once", name)
		default:
			depth, names[name] = depth+1, true
		}
		if _, isProperty := t.property(); isProperty {
			t.text = `\d`
		} else if t.kind == repeatToken {
			t.text = leadingZeros.ReplaceAllString(t.text, "$1$2")
		} else if t.flags() != "" {
			t.text = strings.ReplaceAll(t.text, "i", "s")
		}
		outline.WriteString(t.text)
	}
	return outline.String(), nil
}

// leadingZeros are what makes Go take a count such as {02} for plain text.
var leadingZeros = regexp.MustCompile(`([{,])0+(\d)`)

func (d dialect) tokenFault(previous, t regexToken) error {
	name, isProperty := t.property()
	flags := []byte(t.flags())
	slices.Sort(flags)
	isAssertion := slices.Contains([]string{"^", "$", `\b`, `\B`, `\A`, `\z`}, previous.text)
	switch {
	case isProperty && (name == "Cs" || (name != "Any" && unicode.Categories[name] == nil && unicode.Scripts[name] == nil)):
		return fmt.Errorf("%s is not the short name of a category, or the name of a script", t.text)
	case t.kind == rangeToken && (previous.kind == setToken || (d.pcre && previous.text == `\v`)):
		return fmt.Errorf("%s cannot start a range; put the hyphen last", previous.text)
	case t.kind == repeatToken && (previous.kind == flagsToken || (d.pcre && isAssertion)):
		return fmt.Errorf("%s cannot be repeated", previous.text)
	case t.kind == literalToken && (!utf8.ValidRune(t.char) || (d.pcre && t.text[0] == '\\' && t.char > 0xff)):
		return fmt.Errorf("this router has no character %s", t.text)
	case !d.rust:
	case t.text == "{" && !t.inClass:
		return errors.New(`a { must start a count such as {2,5}; write any other as \{`)
	case t.text == "[" && t.inClass:
		return errors.New(`a [ inside a class must be written as \[`)
	case t.inClass && previous.inClass && t.text == previous.text && strings.Contains("-&~", t.text):
		return fmt.Errorf(`%[1]s%[1]s inside a class is an operator; write it as %[1]s\%[1]s`, t.text)
	case t.kind == escapeToken && len(t.text) > 1 && (strings.Contains("Q01234567", t.text[1:2]) || (t.inClass && t.text != `\v`)):
		return fmt.Errorf(`this router has no escape %s; it has no quoting, octal or back-references`, t.text[:2])
	case t.text == "(?)", len(slices.Compact(flags)) < len(t.flags()):
		return fmt.Errorf("%s must name each of its flags once", t.text)
	}
	return nil
}

// regexCost is what a regex costs Kong to compile, in points. One is about 32 bytes of
// program, or as much time. It stops counting soon after maxRegexCost.
func (p profile) regexCost(re string) int64 {
	var (
		// groups has the size so far of each open group or class, with the whole regex first.
		groups        = []int64{0}
		last, folding int64
		folds         bool
		before, low   regexToken
	)
	for t := range regexTokens(re) {
		top := len(groups) - 1
		folds = folds || strings.Contains(t.flags(), "i")
		switch {
		case t.kind == groupOpenToken, t.kind == classOpenToken:
			groups, last = append(groups, p.tokenCost(t)), 0
		case (t.kind == groupCloseToken || t.kind == classCloseToken) && top > 0:
			last = groups[top]
			groups = groups[:top]
			groups[top-1] += last
		case t.kind == repeatToken:
			groups[top] += last*(t.times-1) + 1
			last *= t.times
		default:
			last = p.tokenCost(t)
			groups[top] += last
		}
		if folds && p.flavor != Traditional {
			folding += foldingCost(low, before, t)
		}
		if last > maxRegexCost {
			return last
		}
		low, before = before, t
	}
	for _, size := range groups {
		folding += size
	}
	return folding
}

// tokenCost is high for whatever takes all of Unicode, which the crate spells out in UTF-8.
func (p profile) tokenCost(t regexToken) int64 {
	_, isProperty := t.property()
	switch name := strings.ToLower(t.text); {
	case p.flavor == Traditional:
	case isProperty, name == `\w`:
		return 1600
	case t.text == `\D`:
		return 500
	case name == `\d`:
		return 240
	case name == `\s`:
		return 80
	case name == ".", name == "[^", t.kind == setToken, t.inClass && t.char >= utf8.RuneSelf:
		return 45
	}
	return 3
}

// foldingCost is for the last of three tokens. To ignore case, the crate visits every
// character of a class.
func foldingCost(low, before, t regexToken) int64 {
	const charsInAPoint = 32
	_, isProperty := t.property()
	switch {
	case before.kind == rangeToken:
		return int64(max(t.char-low.char, 0)) / charsInAPoint
	case isProperty, t.inClass && t.kind == setToken && (unicode.IsUpper(rune(t.text[1])) || strings.HasPrefix(t.text, "[:^")):
		return unicode.MaxRune / charsInAPoint
	case t.inClass && t.text == `\w`:
		return 150_000 / charsInAPoint
	}
	return 0
}

// lowerRegex returns a regex that matches a value in lower case wherever the original
// matches the value. The newer routers lower the case of the regex too, so it has no capital.
func (p profile) lowerRegex(re string) (string, error) {
	var out, class strings.Builder
	var negated, capitals bool
	opposites := map[string]string{`\D`: "[:^digit:]", `\S`: "[:^space:]", `\W`: "[:^word:]"}
	for t := range regexTokens(re) {
		text := t.text
		switch opposite := opposites[text]; {
		case t.kind == literalToken && t.inClass && ('A' <= t.char && t.char <= 'Z'), text == "[:upper:]":
			// The capital stays, since it may be one end of a range.
			capitals = true
			if t.kind == literalToken {
				text = fmt.Sprintf(`\x%02x`, t.char)
			}
		case t.kind == literalToken && 'A' <= t.char && t.char <= 'Z':
			text = string(unicode.ToLower(t.char))
		case t.kind == literalToken && (t.char < utf8.RuneSelf || p.flavor != Traditional):
			text = strings.ToLower(text)
		case p.flavor == Traditional:
		case opposite != "" && t.inClass:
			text = opposite
		case opposite != "":
			text = "[" + opposite + "]"
		case text == `\A`:
			text = "^"
		case groupName(text) != "":
			text = "("
		case text != strings.ToLower(text) && !strings.HasPrefix(text, `\p`):
			return "", fmt.Errorf("this router lowers the case of a regular expression, so write it without %s", text)
		}
		switch {
		case t.kind == classOpenToken:
			class.Reset()
			class.WriteString(text)
			negated, capitals = text == "[^", false
		case t.inClass:
			class.WriteString(text)
		case t.kind == classCloseToken && capitals && !negated:
			out.WriteString("(?i:" + class.String() + "])")
		case t.kind == classCloseToken:
			out.WriteString(class.String() + "]")
		default:
			out.WriteString(text)
		}
	}
	return out.String(), nil
}

// regexStart returns a regex that any router takes, and that matches the start of every
// path that re matches. re need not be valid.
func regexStart(re string) string {
	var (
		flags, start string
		chars        []rune
		ended        bool
		depth        int
	)
	for t := range regexTokens(strings.TrimPrefix(re, "^")) {
		switch {
		case t.kind == groupOpenToken:
			depth++
		case t.kind == groupCloseToken:
			depth--
		case t.text == "|" && !t.inClass && depth <= 0:
			return "/"
		}
		switch {
		case ended:
		case t.text == "(?i)" && len(chars) == 0:
			flags = t.text
		case t.kind == literalToken && t.text != "{" && t.char < utf8.RuneSelf && t.char != '%' && !isControl(t.char) && len(chars) < 255:
			chars = append(chars, t.char)
		case t.kind == repeatToken && len(chars) > 0:
			chars, ended = chars[:len(chars)-1], true // The last one may be absent.
		default:
			ended = true
		}
	}
	start, _, _ = strings.Cut(string(chars), "//")
	if !strings.HasPrefix(start, "/") {
		return "/"
	}
	return flags + regexp.QuoteMeta(start)
}
