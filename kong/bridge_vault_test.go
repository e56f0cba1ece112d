package kong

import "testing"

func TestABridgeHasTheVaultsOfBothConfigs(t *testing.T) {
	const old, edited, added = `{"id":"1","prefix":"old"}`, `{"id":"1","prefix":"old","config":{}}`, `{"id":"2","prefix":"new"}`
	from := &bridge{document: documentOf(map[list][]string{vaultList: {old}})}
	got := string(from.withVaultsOf(documentOf(map[list][]string{vaultList: {edited, added}})).text())
	if want := `{"_format_version":"3.0","vaults":[` + old + "," + added + "]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
