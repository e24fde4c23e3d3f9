all: faults other-faults wanderer

wanderer: wanderer.c
	$(CC) -O1 -g -o $@ $<

faults other-faults: faults.c
	$(CC) -O1 -g -o $@ $<
