all: incident

incident: incident.c
	gcc -D_GNU_SOURCE -g -O1 -pthread -o $@ $<
