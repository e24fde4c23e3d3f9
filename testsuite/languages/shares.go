// Spins in two functions while Go's own profiler writes to standard output.
package main

import (
	"os"
	"runtime/pprof"
	"time"
)

var sum int

func spin(length time.Duration) {
	for start := time.Now(); time.Since(start) < length; {
		for i := 0; i < 100000; i++ {
			sum = sum*31 + i
		}
	}
}

// Each lasts for many samples.  Turns as short as a profiler's period can fall into step with it.
func brief()   { spin(250 * time.Millisecond) }
func lengthy() { spin(750 * time.Millisecond) }

func main() {
	pprof.StartCPUProfile(os.Stdout)
	for i := 0; i < 2; i++ {
		brief()
		lengthy()
	}
	pprof.StopCPUProfile()
}
