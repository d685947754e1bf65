// Goroutines whose stacks grow and move, a loop that only a signal can stop, a collection, a fault and a child.
package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"sync"
)

func depth(n int) int {
	if n == 0 {
		return 0
	}
	return depth(n-1) + 1
}

func main() {
	go func() {
		for {
		}
	}()
	var group sync.WaitGroup
	results := make([]int, 4)
	for index := range results {
		group.Add(1)
		go func(index int) {
			defer group.Done()
			var kept [][]byte
			for len(kept) < 5000 {
				kept = append(kept, make([]byte, 1000))
			}
			results[index] = len(kept) + depth(50000*index)
		}(index)
	}
	group.Wait()
	runtime.GC()
	said, _ := exec.Command("echo", "child").Output()
	defer func() { fmt.Println(results, string(said), recover()) }()
	var nowhere *int
	*nowhere = 1
}
