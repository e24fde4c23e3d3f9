include $(TESTSUITE)/lib/compilers.mk
export GOCACHE := $(CURDIR)/go-cache

all: orders-split orders-zstd orders-apart orders-packed-4 orders-packed-5 orders-mini overloads floats jit \
	gopher gopher-whole gopher-cgo
ifeq ($(MACHINE),$(shell uname -m))
all: overloads-bare shop shop-v0 Nest.class gopher-newer shares
endif

orders: orders.c
	gcc -g -O2 -static -Wl,--build-id -pthread -o $@ $<

orders-split: orders.c
	gcc -g -O2 -gsplit-dwarf -c -o $@.o $< && gcc -pthread -o $@ $@.o

orders-zstd: orders
	objcopy --compress-debug-sections=zstd $< $@

orders-apart: orders
	objcopy --only-keep-debug $< $@.whole && objcopy --compress-debug-sections=zstd $@.whole $@.debug
	strip -o $@ $<

# Another unit comes first, so that this one's parts do not start the package.
orders-packed-4: cc = gcc
orders-packed-5: cc = clang -Dnoipa=noinline
orders-packed-%: orders.c floats.c
	$(cc) -g -gdwarf-$* -O2 -gsplit-dwarf -Dmain=unused -c -o $@-other.o $(word 2,$^)
	$(cc) -g -gdwarf-$* -O2 -gsplit-dwarf -c -o $@.o $<
	gcc -pthread -o $@ $@-other.o $@.o
	llvm-dwp -o $@.dwp $@-other.dwo $@.dwo && rm $@-other.dwo $@.dwo

orders-mini: orders
	objcopy --only-keep-debug $< $@.names && strip -g $@.names && xz -f $@.names
	objcopy -S --add-section .gnu_debugdata=$@.names.xz $< $@

overloads-bare: overloads
	strip -g -o $@ $<

shop: shop.rs
	rustc -g -C prefer-dynamic -C rpath -o $@ $<

shop-v0: shop.rs
	rustc -C prefer-dynamic -C symbol-mangling-version=v0 -o $@ $<

Nest.class: Nest.java
	javac -d . $<

overloads: overloads.cc
	g++ -g -O1 -o $@ $<

floats jit: %: %.c
	gcc -D_GNU_SOURCE -g -O2 -o $@ $<

gopher: gopher.go pure.go
	CGO_ENABLED=0 go build -ldflags='-s -w' -o $@ $^

gopher-newer: gopher.go pure.go
	CGO_ENABLED=0 /var/cache/spile-unpacked/bookworm-backports/usr/lib/go-1.23/bin/go build -ldflags='-s -w' -o $@ $^

shares: shares.go
	CGO_ENABLED=0 go build -ldflags='-s -w' -o $@ $<

gopher-whole: gopher.go pure.go
	CGO_ENABLED=0 go build -o $@ $^

gopher-cgo: gopher.go foreign.go
	CGO_ENABLED=1 CC=gcc go build -buildmode=pie -ldflags='-s -w' -o $@ $^
