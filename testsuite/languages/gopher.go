// Prints its own stack as Go sees it, and then makes a system call from there.
package main

import (
	"fmt"
	"os"
	"path"
	"runtime"
	"strings"
	"time"
)

type till struct{}

func report() {
	addresses := make([]uintptr, 16)
	frames := runtime.CallersFrames(addresses[:runtime.Callers(3, addresses)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		if strings.HasPrefix(frame.Function, "main.") {
			fmt.Printf("%s %s:%d\n", frame.Function, path.Base(frame.File), frame.Line)
		}
	}
}

//go:noinline
func ask() {
	report()
	callKernel()
}

//go:noinline
func (t *till) open(count int) int {
	ask()
	return count + 1
}

//go:noinline
func watchClock() {
	for start := time.Now(); time.Since(start) < time.Second; {
	}
}

//go:noinline
func sell(item string, counts []int, tags []string) int {
	return len(item) + len(counts) + len(tags)
}

//go:noinline
func weigh(thing any, problem error) bool {
	return thing == problem
}

func inlined() { new(till).open(41) }

func main() {
	for _, thing := range []any{nil, int16(-300), 0.1, "jam", true} {
		weigh(thing, nil)
	}
	weigh(time.Second, os.ErrClosed)
	sell("tea and cake"[:3], []int{1, 2, 3, 4, 5, 6, 7, 8, -9}, []string{"hot", ""})
	if len(os.Args) > 1 {
		watchClock()
		return
	}
	// A stack is cut while a new thread is changing the mappings.
	time.Sleep(300 * time.Millisecond)
	inlined()
}
