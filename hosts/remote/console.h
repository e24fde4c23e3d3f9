/* Our standard output and error, shared by many hosts.  Text is queued and written only as it can
 * be, since a reader that stalls must not stop the messages that keep the hosts running. */
#ifndef HOSTS_REMOTE_CONSOLE_H
#define HOSTS_REMOTE_CONSOLE_H

#include "common/base/buffer.h"

/* A zeroed struct is an idle console. */
struct console {
	struct piece *first, *last;
	size_t backlog;
	double moved_at; /* when the oldest piece last got anywhere */
	int error[3];	 /* why a descriptor takes no more */
};

/* One source of text, which is passed on a whole line at a time. */
struct lines {
	int fd;
	const char *prefix;
	const char *heading; /* goes before the first line, unless NULL */
	bool is_raw;	     /* it has the descriptor to itself, so nothing need wait */
	bool is_held;	     /* until lines_end() */
	struct buffer waiting;
};

void console_add(struct console *console, int fd, const void *data, size_t length);

/* As complain() and caution(), in turn with the rest.  `label` is "error", "warning" or "note". */
void console_say(struct console *console, const char *label, const char *format, ...)
	PRINTF_LIKE(3, 4);

int console_next_fd(const struct console *console); /* -1 if nothing waits */
bool console_is_full(const struct console *console);
void console_flush(struct console *console);

/* Drops what waits, and all that is to come, for the descriptor that is in the way. */
void console_give_up(struct console *console, int error);

void lines_add(struct console *console, struct lines *lines, const char *data, size_t length);

/* Passes on what is left, and ends its last line. */
void lines_end(struct console *console, struct lines *lines);

#endif
