// Goroutines whose stacks grow, and which change threads, in the middle of calls.
package main

import (
	"runtime"
	"sync"
)

//go:noinline
func many(a, b, c, d, e, f, g, h, i, j int) int { return a + b + c + d + e + f + g + h + i + j }

//go:noinline
func deep(n int) int {
	var pad [64]int
	pad[n%64] = n
	if n == 1 {
		runtime.Gosched()
		return 1
	}
	return deep(n-1) + 1 + pad[(n+1)%64]
}

//go:noinline
func recovers(n int) (result int) {
	defer func() {
		recover()
		result = n
	}()
	panic(n)
}

func main() {
	var group sync.WaitGroup
	for i := 0; i < 10; i++ {
		group.Add(1)
		go func() {
			deep(100)
			group.Done()
		}()
	}
	group.Wait()
	println(many(1, 2, 3, 4, 5, 6, 7, 8, 9, 10) + recovers(45))
}
