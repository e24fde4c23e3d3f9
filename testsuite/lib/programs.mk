# Builds each testsuite/programs/NAME.c into the current folder.
VPATH = $(TESTSUITE)/programs

all: $(basename $(notdir $(wildcard $(VPATH)/*.c)))

%: %.c $(wildcard $(VPATH)/*.h)
	$(CC) -std=gnu11 -D_GNU_SOURCE= -O2 -g -Wall -Wextra -pthread -o $@ $<

# These write scripts, on this machine.
expressions scripts: CC := PATH=/usr/bin:/bin cc
