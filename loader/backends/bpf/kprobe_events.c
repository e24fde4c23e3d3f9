/* Return probes as events of tracefs.  A kretprobe that perf makes can follow only ten calls at a
 * time, and misses the rest; only an event can ask for more. */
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
static bool open_tracefs(struct bpf_run *run)
{
	AUTO_CLOSE int system = run->tracefs < 0 ? fsopen("tracefs", FSOPEN_CLOEXEC) : -1;

	if (system >= 0 && fsconfig(system, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0) {
		run->tracefs = keep_descriptor(run, fsmount(system, FSMOUNT_CLOEXEC, 0));
		run->event_group = arena_printf(&run->arena, "spile_%08x", arc4random());
		if (run->tracefs >= 0 &&
		    !start_janitor(run, &run->tracefs, 1, remove_return_events))
			run->tracefs = -1;
	}
	return run->tracefs >= 0;
}

static bool command(const struct bpf_run *run, const char *line)
{
	AUTO_CLOSE int fd = openat(run->tracefs, "kprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);

	return fd >= 0 && write(fd, line, strlen(line)) >= 0;
}

int new_return_event(struct bpf_run *run, const char *place, uint32_t maxactive)
{
	struct arena *arena = &run->arena;
	AUTO_BUFFER struct buffer id = { 0 };

	if (!open_tracefs(run) ||
	    !command(run, arena_printf(arena, "r%u:%s/r%u %s\n", maxactive, run->event_group,
				       run->event_count, place)))
		return -1;
	AUTO_CLOSE int fd = openat(
		run->tracefs,
		arena_printf(arena, "events/%s/r%u/id", run->event_group, run->event_count++),
		O_RDONLY | O_CLOEXEC);

	return fd >= 0 && read_to_end(fd, &id) ? (int)strtol(buffer_text(&id), NULL, 10) : -1;
}

/* Context: this process, or the janitor. */
void remove_return_events(const struct bpf_run *run)
{
	char line[64];

	snprintf(line, sizeof(line), "-:%s/\n", run->event_group);
	for (int tries = 0; !command(run, line) && errno == EBUSY && tries < TRIES; tries++)
		usleep(100000);
}
