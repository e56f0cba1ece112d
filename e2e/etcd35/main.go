// Etcd35 is etcd 3.5, which the API server needs for WatchList. It is a module
// of its own so that etcd's dependencies stay out of the tests'.
package main

import (
	"os"

	"go.etcd.io/etcd/server/v3/etcdmain"
)

func main() { etcdmain.Main(os.Args) }
