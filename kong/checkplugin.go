package kong

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/konglet/konglet"
)

// CheckPlugin asks one Kong whether it would take a plugin, and stores nothing.
// refusal is Kong's reason against it, free of secrets, or empty. An error means
// that Kong could not be asked.
func (d *DataPlane) CheckPlugin(ctx context.Context, plugin *konglet.Plugin) (refusal string, _ error) {
	if d.fleet == nil {
		return "", errors.New("there is no Kong to ask")
	}
	a := d.fleet.anyAdmin()
	if a == nil {
		return "", errors.New("no Kong is answering")
	}
	text, err := json.Marshal(struct {
		Name         string          `json:"name"`
		InstanceName string          `json:"instance_name,omitempty"`
		Config       json.RawMessage `json:"config,omitempty"`
		Protocols    []string        `json:"protocols,omitempty"`
	}{plugin.Name, plugin.InstanceName, plugin.Config, plugin.Protocols})
	if err != nil {
		return "its config is not JSON", nil // The error could quote it.
	}
	e := entity{list: pluginList, json: text}
	complaints, err := a.probe(ctx, e)
	if len(complaints) == 0 {
		return "", err
	}
	return newFault(e, complaints).reason, nil
}

// anyAdmin returns nil if no Kong is known to be up.
func (f *fleet) anyAdmin() *admin {
	f.mu.Lock()
	defer f.mu.Unlock()
	if i := slices.IndexFunc(f.members, func(m *member) bool { return m.heard && m.down == nil }); i >= 0 {
		return f.members[i].node.admin
	}
	return nil
}
