// A program from outside the checkout: it writes Kong's config to the file named
// by its argument.
package main

import (
	"context"
	"log"
	"os"

	"github.com/konglet/konglet"
	"github.com/konglet/konglet/kong"
	"k8s.io/client-go/tools/clientcmd"
)

func main() {
	rest, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		log.Fatal(err)
	}
	plane, err := kong.New(kong.Config{ConfigFile: os.Args[1]})
	if err != nil {
		log.Fatal(err)
	}
	controller, err := konglet.New(konglet.Config{REST: rest, DataPlane: plane})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(controller.Run(context.Background()))
}
