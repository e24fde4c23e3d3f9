/* Reads what the guest's kernel, QEMU and virtiofsd have logged. */
#include "hosts/vm/machine.h"

#include "common/files/files.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>

#define LOG_LINES 80

/* Reopened, so as to read from the start whatever has been done to the descriptor's offset. */
static void read_whole(int fd, struct buffer *out)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	AUTO_BUFFER struct buffer raw = { 0 };

	read_file(path, &raw);
	for (size_t i = 0; i < raw.length; i++)
		if (raw.data[i] != '\r' && raw.data[i] != '\0')
			buffer_add_char(out, raw.data[i]);
}

/* Where the first line with a match starts; -1 if there is none. */
static regoff_t first_line_with(const char *log, const char *expression)
{
	AUTO_FREE char *whole_line = xasprintf("^.*(%s)", expression);
	regex_t pattern;
	regmatch_t match;

	if (regcomp(&pattern, whole_line, REG_EXTENDED | REG_NEWLINE) != 0)
		die("out of memory");
	bool found = regexec(&pattern, log, 1, &match, 0) == 0;

	regfree(&pattern);
	return found ? match.rm_so : -1;
}

static bool has_line_with(int fd, const char *expression)
{
	AUTO_BUFFER struct buffer log = { 0 };

	read_whole(fd, &log);
	return first_line_with(buffer_text(&log), expression) >= 0;
}

bool machine_logged(const struct machine *machine, const char *expression)
{
	return has_line_with(machine->console, expression);
}

bool machine_helper_said(const struct machine *machine, const char *expression)
{
	return has_line_with(machine->messages, expression);
}

/* The lines from the first fault on, or else the last ones. */
static void show_log(const char *title, int fd)
{
	AUTO_BUFFER struct buffer whole = { 0 };

	read_whole(fd, &whole);
	const char *log = buffer_text(&whole);
	regoff_t fault = first_line_with(log, VM_FAULT_PATTERN);
	const char *from = log + (fault >= 0 ? (size_t)fault : strlen(log));
	const char *to = from;

	if (fault >= 0) {
		for (int lines = 0; *to && lines < LOG_LINES; to++)
			lines += *to == '\n';
	} else {
		for (int lines = 0; from > log; from--)
			if (from[-1] == '\n' && ++lines > LOG_LINES)
				break;
	}
	if (to > from)
		fprintf(stderr, "%s:\n%.*s%s", title, (int)(to - from), from,
			to[-1] == '\n' ? "" : "\n");
}

void machine_show_logs(const struct machine *machine)
{
	show_log("QEMU and virtiofsd said", machine->messages);
	show_log("The guest's kernel log", machine->console);
}
