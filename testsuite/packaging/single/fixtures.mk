all: static-reads

static-reads: $(TESTSUITE)/programs/reads.c
	$(CC) -O2 -g -static -o $@ $<
