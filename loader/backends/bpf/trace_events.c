/* Probes as events of tracefs, in a group of this run's own. */
#include "loader/backends/bpf/run.h"

#include "common/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#define TRIES 6000 /* to remove events that another process is still closing */

/* A mount of our own, which no other process sees.  An event outlives its maker, so none is made
 * until a janitor is there to remove it. */
bool open_tracefs(struct bpf_run *run)
{
	AUTO_CLOSE int system = run->tracefs < 0 ? fsopen("tracefs", FSOPEN_CLOEXEC) : -1;

	if (system >= 0 && fsconfig(system, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0) {
		run->tracefs = keep_descriptor(run, fsmount(system, FSMOUNT_CLOEXEC, 0));
		run->event_group = arena_printf(&run->arena, "spile_%08x", arc4random());
		if (run->tracefs >= 0 && !start_janitor(run, &run->tracefs, 1, remove_trace_events))
			run->tracefs = -1;
	}
	return run->tracefs >= 0;
}

static bool command(const struct bpf_run *run, const char *file, const char *lines)
{
	AUTO_CLOSE int fd = openat(run->tracefs, file, O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd >= 0 && write_fully(fd, lines, strlen(lines));
}

int trace_event_id(const struct bpf_run *run, const char *group, const char *name)
{
	AUTO_FREE char *path = xasprintf("events/%s/%s/id", group, name);
	AUTO_CLOSE int fd = openat(run->tracefs, path, O_RDONLY | O_CLOEXEC);
	AUTO_BUFFER struct buffer id = { 0 };

	return fd >= 0 && read_to_end(fd, &id) ? (int)strtol(buffer_text(&id), NULL, 10) : -1;
}

struct trace_event new_trace_event(struct bpf_run *run, const char *kind, const char *letter,
				   const text_list *places)
{
	struct trace_event event = { .id = -1 };
	AUTO_BUFFER struct buffer lines = { 0 };

	if (!open_tracefs(run))
		return event;
	event.number = run->event_count++;
	vec_each(place, places)
		buffer_printf(&lines, "%s:%s/e%u %s\n", letter, run->event_group, event.number,
			      place);
	if (!command(run, kind, buffer_text(&lines)))
		return event;
	AUTO_FREE char *name = xasprintf("e%u", event.number);

	event.id = trace_event_id(run, run->event_group, name);
	return event;
}

void remove_trace_event(const struct bpf_run *run, struct trace_event event)
{
	AUTO_FREE char *line = xasprintf("-:%s/e%u\n", run->event_group, event.number);

	command(run, "dynamic_events", line);
}

/* Context: this process, or the janitor. */
void remove_trace_events(const struct bpf_run *run)
{
	char line[64];

	snprintf(line, sizeof(line), "-:%s/\n", run->event_group);
	for (int tries = 0;
	     !command(run, "dynamic_events", line) && errno == EBUSY && tries < TRIES; tries++)
		usleep(100000);
}
