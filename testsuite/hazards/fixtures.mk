include $(TESTSUITE)/lib/compilers.mk
flags := -D_GNU_SOURCE= -O2 -g -Wall -Wextra -pthread

all: churn own-memory narrow thrower thrower-static thrower-stripped

# Static, so that its many execs do not wait for this machine's files.
churn: churn.c
	$(CC) $(flags) -static -o $@ $<

own-memory: own-memory.c
	$(CC) $(flags) -o $@ $<

narrow: $(TESTSUITE)/stacks/narrow.c
	$(bare_32_bit) -o $@ $<

thrower.o: thrower.cc
	$(CXX) $(flags) -c -o $@ $<

thrower: thrower.o
	$(CXX) -pthread -o $@ $<

thrower-static: thrower.o
	$(CXX) -pthread -static -o $@ $<

thrower-stripped: thrower-static
	strip -K probed_leaf -K probed_catcher -o $@ $<
