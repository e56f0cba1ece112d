package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A parser reads the language of Kong's expressions router, in which || binds tighter than &&.
type parser struct {
	rest  string
	depth int
}

const maxDepth = 200

func parseExpression(text string) (*term, error) {
	p := &parser{rest: text}
	t, err := p.list("&&")
	if err == nil && strings.TrimSpace(p.rest) != "" {
		err = p.unexpected()
	}
	return t, err
}

func (p *parser) unexpected() error {
	return fmt.Errorf("its expression cannot be read from %.20q on", p.rest)
}

func (p *parser) take(token string) bool {
	rest, found := strings.CutPrefix(strings.TrimSpace(p.rest), token)
	if found {
		p.rest = rest
	}
	return found
}

func (p *parser) list(operator string) (*term, error) {
	t := &term{operator: operator}
	for more := true; more; more = p.take(operator) {
		next := p.single
		if operator == "&&" {
			next = func() (*term, error) { return p.list("||") }
		}
		part, err := next()
		if err != nil {
			return nil, err
		}
		t.parts = append(t.parts, part)
	}
	if len(t.parts) == 1 {
		return t.parts[0], nil
	}
	return t, nil
}

func (p *parser) single() (*term, error) {
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxDepth:
		return nil, fmt.Errorf("its expression is nested more than %d deep", maxDepth)
	case p.take("!"):
		inner, err := p.single()
		return &term{operator: "!", parts: []*term{inner}}, err
	case p.take("("):
		inner, err := p.list("&&")
		if err == nil && !p.take(")") {
			err = p.unexpected()
		}
		return inner, err
	}
	return p.comparison()
}

var (
	leftSide = regexp.MustCompile(`^\s*((?:(?:any|lower)\(\s*)*)([\w.]+)[\s)]*?\s*(==|!=|\^=|=\^|>=|<=|>|<|~|contains)\s*`)
	number   = regexp.MustCompile(`^-?\d+`)
)

func (p *parser) comparison() (*term, error) {
	found := leftSide.FindStringSubmatch(p.rest)
	if found == nil {
		return nil, p.unexpected()
	}
	p.rest = p.rest[len(found[0]):]
	text, err := p.literal()
	t := compare(strings.Replace(found[2], "net.port", fieldPort, 1), found[3], text)
	t.lower, t.any = strings.Contains(found[1], "lower"), strings.Contains(found[1], "any")
	return t, err
}

func (p *parser) literal() (string, error) {
	if digits := number.FindString(p.rest); digits != "" {
		p.rest = p.rest[len(digits):]
		return digits, nil
	}
	if p.take(`r#"`) {
		text, rest, closed := strings.Cut(p.rest, `"#`)
		p.rest = rest
		if closed {
			return text, nil
		}
	} else if !p.take(`"`) {
		return "", p.unexpected()
	}
	var text []byte
	for i := 0; i < len(p.rest); i++ {
		c := p.rest[i]
		if c == '"' {
			p.rest = p.rest[i+1:]
			return string(text), nil
		}
		if c == '\\' && i+1 < len(p.rest) {
			i++
			c = p.rest[i]
			if at := slices.Index([]byte("nrt"), c); at >= 0 {
				c = "\n\r\t"[at]
			}
		}
		text = append(text, c)
	}
	return "", errors.New("its expression has a string with no end")
}
