all: faults other-faults

faults other-faults: faults.c
	$(CC) -O1 -g -o $@ $<
