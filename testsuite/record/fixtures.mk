all: read-perfetto marked

read-perfetto: read-perfetto.c
	$(CC) -O2 -g -o $@ $<

marked: marked.c
	$(CC) -O1 -g -o $@ $<
