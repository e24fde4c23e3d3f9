all: bpf-objects absent-pages ticker

%: %.c
	$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -o $@ $<
