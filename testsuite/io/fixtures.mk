all: old-nfs file-calls

%: %.c
	gcc -D_GNU_SOURCE -O2 -o $@ $<
