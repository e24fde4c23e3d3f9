all: busy plugin.so

busy: busy.c
	$(CC) -O2 -g -fomit-frame-pointer -pthread -o $@ $<

plugin.so: plugin.cc
	$(CC) -O2 -fPIC -shared -o $@ $<
