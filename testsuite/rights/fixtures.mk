all: rough-client

rough-client: rough-client.c
	gcc -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -I$(TESTSUITE)/.. -o $@ $<
