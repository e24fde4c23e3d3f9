// Spins in two functions while Go's own profiler writes to standard output.
package main

import (
	"os"
	"runtime/pprof"
	"time"
)

var sum int

func spin(rounds int) {
	for i := 0; i < rounds; i++ {
		sum = sum*31 + i
	}
}

func brief()   { spin(100000) }
func lengthy() { spin(300000) }

func main() {
	pprof.StartCPUProfile(os.Stdout)
	for start := time.Now(); time.Since(start) < 3*time.Second; lengthy() {
		brief()
	}
	pprof.StopCPUProfile()
}
