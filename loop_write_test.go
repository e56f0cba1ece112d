package konglet_test

import (
	"testing"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/konglettest"
)

func TestExamplesThatWrite(t *testing.T) {
	for name, loop := range map[string]func() *konglet.Loop{"sites": siteLoop, "notices": noticeLoop} {
		table := konglettest.Table{
			Files: []string{"testdata/examples/crds.yaml"},
			Setup: func(_ *testing.T, config *konglet.Config) []*konglet.Loop {
				config.HostLoopsOnly = true
				return []*konglet.Loop{loop()}
			},
		}
		table.Run(t, konglettest.ReadRows(t, "testdata/examples/"+name+".yaml")...)
	}
}
