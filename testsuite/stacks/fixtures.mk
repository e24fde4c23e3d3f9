include $(TESTSUITE)/lib/compilers.mk
FLAGS = -O2 -g -fomit-frame-pointer -pthread

all: chain chain-fixed chain-stripped chain-framed chain-bare chain-musl unmarked narrow plugin.so names

chain: chain.c
	$(CC) $(FLAGS) -fPIE -pie -o $@ $<

chain-fixed: chain.c
	$(CC) $(FLAGS) -fno-PIE -no-pie -o $@ $<

chain-framed: chain.c
	$(CC) -O2 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -pthread -o $@ $<

chain-bare: chain.c
	$(CC) -O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables -pthread -o $@ $<

chain-musl: chain.c
	musl-gcc $(FLAGS) -o $@ $<

unmarked: unmarked.c
	$(CC) -O2 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-toplevel-reorder -o $@ $<
	objcopy -w -N 'hidden*' $@

chain-stripped: chain
	objcopy --only-keep-debug $< $@.debug
	objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

narrow: narrow.c
	$(bare_32_bit) $(if $(is_x86),,-g -mthumb) -o $@ $<

plugin.so: plugin.c
	$(CC) $(FLAGS) -fPIC -shared -o $@ $<

names: names.sh
	install $< $@
