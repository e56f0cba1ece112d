package konglet

import (
	"fmt"
	"slices"
)

// This file turns Extensions into rows of the table of kinds. The gate, the status loops,
// RBAC and Translate then treat the host's kinds as they do Konglet's.

// extend adds the rows and functions of some sound Extensions.
func (k *kindSet) extend(extensions []Extension) {
	for _, e := range extensions {
		var inputs []*hostInput
		for _, s := range e.inputs {
			inputs = append(inputs, k.inputOf(s))
		}
		switch e.role {
		case hostFilter:
			maker := pluginMaker{e.objects, e.plugins, inputs}
			k.addHostKind(e, rules{stageParents: {takesUndecodable: true, resolve: maker.resolve}, stageWinners: {resolve: reportFilter}})
		case hostPolicy:
			maker := pluginMaker{e.objects, e.plugins, inputs}
			k.addHostKind(e, rules{stageParents: {takesUndecodable: true, resolve: maker.resolvePolicy}, stageWinners: {resolve: reportPolicy}})
			k.hasPolicies = true
		case hostParameters:
			k.parameters = append(k.parameters, parametersCheck{e.objects, e.check, append(inputs, k.inputOf(e.objects))})
		case hostAmendment:
			k.amendments, k.checkAmended = append(k.amendments, amendment{inputs, e.amend}), checkAmended
		}
	}
}

// addHostKind gives a filter or a policy a store of Konglet's own, which selects what the host's does.
func (k *kindSet) addHostKind(e Extension, rules rules) {
	row := hostRow(e.role, e.objects)
	row.rules, row.writesStatus = rules, true
	row.newStore = func(kind Kind, namespaces []string) *store {
		s := storeOf[*hostObject](kind, namespaces)
		s.selector = e.objects.selector
		return s
	}
	k.enabled = append(k.enabled, row)
}

// inputOf returns the input for a Cache, and adds a row for it unless there is one. The row's
// name is not its kind's, which may be that of another row.
func (k *kindSet) inputOf(s *store) *hostInput {
	namesakes := 0
	for _, row := range k.enabled {
		if row.input != nil && row.hostStore == s {
			return row.input
		}
		if row.input != nil && row.hostStore.kind.Name == s.kind.Name {
			namesakes++
		}
	}
	row := hostRow(hostInputOnly, s)
	row.Name = s.kind.Name + " (input)"
	if namesakes > 0 {
		row.Name = fmt.Sprintf("%s (input %d)", s.kind.Name, namesakes+1)
	}
	row.input, row.newStore = &hostInput{name: row.Name, store: s}, func(Kind, []string) *store { return s }
	k.enabled = append(k.enabled, row)
	return row.input
}

// hostRow makes every kind of the host's essential, since any of them may hold a guard.
func hostRow(role extensionRole, s *store) *kindRow {
	return &kindRow{Kind: s.kind, role: role, hostStore: s, clusterScoped: s.clusterScoped, essential: true}
}

// hostStores returns the Caches of the host's that the rows stand for.
func (k *kindSet) hostStores() (stores []*store) {
	for _, row := range k.enabled {
		if row.hostStore != nil && !slices.Contains(stores, row.hostStore) {
			stores = append(stores, row.hostStore)
		}
	}
	return stores
}
