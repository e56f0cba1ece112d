package main

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"os"

	"github.com/spf13/pflag"
)

// A source is a value that one flag gives as text, and its twin as a file.
type source struct {
	flag, text, file string
}

func (s *source) define(f *pflag.FlagSet, name, what string) {
	s.flag = name
	f.StringVar(&s.text, name, "", "Text of "+what+".")
	f.StringVar(&s.file, name+"-file", "", "File with "+what+".")
}

func (s source) given() bool { return s.text != "" || s.file != "" }

func (s source) read() ([]byte, error) {
	switch {
	case s.file == "":
		return []byte(s.text), nil
	case s.text != "":
		return nil, fmt.Errorf("give --%s or --%[1]s-file, not both", s.flag)
	}
	data, err := os.ReadFile(s.file)
	if err != nil {
		return nil, fmt.Errorf("--%s-file: %w", s.flag, err)
	}
	return bytes.TrimPrefix(data, []byte("\uFEFF")), nil
}

func readKeyPair(cert, key source) (tls.Certificate, error) {
	certPEM, err := cert.read()
	if err != nil {
		return tls.Certificate{}, err
	}
	keyPEM, err := key.read()
	if err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		err = fmt.Errorf("--%s and --%s do not give a certificate and its key: %w", cert.flag, key.flag, err)
	}
	return pair, err
}
