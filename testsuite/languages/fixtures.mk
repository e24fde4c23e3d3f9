include $(TESTSUITE)/lib/compilers.mk
export GOCACHE := $(CURDIR)/go-cache

all: orders-split orders-zstd orders-apart overloads floats jit gopher gopher-whole gopher-cgo

orders: orders.c
	gcc -g -O2 -static -Wl,--build-id -pthread -o $@ $<

orders-split: orders.c
	gcc -g -O2 -gsplit-dwarf -c -o $@.o $< && gcc -pthread -o $@ $@.o

orders-zstd: orders
	objcopy --compress-debug-sections=zstd $< $@

orders-apart: orders
	objcopy --only-keep-debug $< $@.debug && strip -o $@ $<

overloads: overloads.cc
	g++ -g -O1 -o $@ $<

floats jit: %: %.c
	gcc -D_GNU_SOURCE -g -O2 -o $@ $<

gopher: gopher.go pure.go
	CGO_ENABLED=0 go build -ldflags='-s -w' -o $@ $^

gopher-whole: gopher.go pure.go
	CGO_ENABLED=0 go build -o $@ $^

gopher-cgo: gopher.go foreign.go
	CGO_ENABLED=1 CC=gcc go build -buildmode=pie -ldflags='-s -w' -o $@ $^
