package main

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// A report prints figures, and remembers which have missed their targets.
type report struct {
	section string
	targets int
	missed  []string
}

func (r *report) heading(format string, args ...any) {
	r.section = fmt.Sprintf(format, args...)
	fmt.Printf("\n%s\n", r.section)
}

func (r *report) figure(name string, value float64, unit string) {
	fmt.Printf("  %-58s %9s %s\n", name, number(value), unit)
}

func (r *report) target(name string, value float64, unit string, most float64) {
	verdict := "met"
	if met := value <= most; !met { // NaN meets nothing.
		verdict = "MISSED"
		r.missed = append(r.missed, r.section+": "+name)
	}
	r.targets++
	fmt.Printf("  %-58s %9s %-5s at most %.3g: %s\n", name, number(value), unit, most, verdict)
}

func (r *report) summary() {
	fmt.Printf("\n%d of %d targets are met\n", r.targets-len(r.missed), r.targets)
	for _, name := range r.missed {
		fmt.Println("  MISSED", name)
	}
}

// number keeps at least three digits of all but the smallest values.
func number(value float64) string {
	if math.Abs(value) >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

// quantile returns the least value that at least a share of the values do not exceed.
func quantile(values []float64, share float64) float64 {
	rank := int(math.Ceil(share * float64(len(values))))
	return slices.Sorted(slices.Values(values))[rank-1]
}

func median(values []float64) float64 { return quantile(values, 0.5) }
func p99(values []float64) float64    { return quantile(values, 0.99) }

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
