package konglet

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// TestStatusIsPursuedAtAMeasuredPace runs a route's loop for ten minutes against
// a server that accepts every write after the first few.
func TestStatusIsPursuedAtAMeasuredPace(t *testing.T) {
	const always = 1000
	routes := schema.GroupResource{Resource: "httproutes"}
	tests := []struct {
		name string
		// The first bad writes get the answer. With nil they succeed, and a rival undoes them.
		answer                      *apierrors.StatusError
		bad                         int
		minWrites, maxWrites, lines int
	}{
		{"a route that is gone is given up", apierrors.NewNotFound(routes, "r0"), always, 1, 1, 0},
		{"a restarting server's 404 is not taken for that", apierrors.NewGenericServerResponse(404, "", schema.GroupResource{}, "", "", 0, false), 1, 2, 2, 1},
		{"an outage is tried often and logged once", apierrors.NewServiceUnavailable("down"), 200, 201, 201, 1},
		{"a missing permission is tried ever less often", apierrors.NewForbidden(routes, "r0", nil), always, 10, 30, 1},
		{"so is a status that the server finds invalid", apierrors.NewInvalid(schema.GroupKind{}, "r0", nil), always, 10, 30, 1},
		{"drift is repaired", nil, 3, 4, 4, 0},
		{"a fight with another writer slows down", nil, always, 10, 30, 0},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var l *runner
				var log loggedLines
				route, writes := loadRoute(0, "/"), 0
				server := func(w http.ResponseWriter, r *http.Request) {
					if r.Method == http.MethodGet {
						_ = json.NewEncoder(w).Encode(route)
						return
					}
					switch writes++; {
					case writes > test.bad:
						_ = json.NewEncoder(w).Encode(route)
					case test.answer == nil:
						route = route.DeepCopy()
						route.ResourceVersion = strconv.Itoa(1 + writes)
						l.store.put(route)
						_ = json.NewEncoder(w).Encode(route)
					default:
						status := test.answer.Status()
						status.Kind, status.APIVersion = "Status", "v1"
						w.WriteHeader(int(status.Code))
						_ = json.NewEncoder(w).Encode(status)
					}
				}
				c, err := New(Config{REST: &rest.Config{Host: "http://127.0.0.1", Transport: handlerTransport(server)}, Logger: log.logger(), HostLoopsOnly: true})
				if err != nil {
					t.Fatal(err)
				}
				row, board := rowNamed(t, kindHTTPRoute), newStatusBoard(c.config.settings(), false, false)
				l = c.loops.add(board.loopFor(row, row.newStore(row.Kind, nil), nil))
				l.own.served = servedVersion{version: "v1", namespaced: true, statusSubresource: true}
				l.store.put(route)
				accepted := parentStatus{route.Spec.ParentRefs[0], []metav1.Condition{conditionTrue(conditionAccepted)}}
				time.AfterFunc(time.Second, func() {
					board.post(refOf(kindHTTPRoute, route), &verdict{generation: 1, status: &routeStatus{parents: []parentStatus{accepted}}})
				})

				ctx, stop := context.WithTimeout(t.Context(), 10*time.Minute)
				defer stop()
				l.work(ctx)
				if writes < test.minWrites || writes > test.maxWrites || len(log.lines) != test.lines {
					t.Errorf("got %d writes and %d lines of log", writes, len(log.lines))
				}
			})
		})
	}
}
