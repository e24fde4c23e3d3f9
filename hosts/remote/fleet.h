/* The state of a remote run, and what its files ask of each other.  One thread serves all hosts. */
#ifndef HOSTS_REMOTE_FLEET_H
#define HOSTS_REMOTE_FLEET_H

#include "hosts/remote/console.h"
#include "hosts/remote/remote.h"
#include "hosts/remote/wire.h"
#include "loader/output/rotation.h"

#include <sys/types.h>

enum host_state {
	HOST_QUEUED,
	HOST_CONNECTING,
	HOST_KNOWN, /* its kernel is, and it waits for a module */
	HOST_RUNNING,
	HOST_CLOSING, /* all is said, and ssh has yet to exit */
	HOST_DONE,
};

struct host {
	const struct remote_address *address;
	uint32_t index;
	enum host_state state;
	bool failed;
	bool may_ask; /* its ssh has the terminal */

	pid_t ssh;
	struct wire wire;
	int ssh_errors;
	struct lines out, errors, ssh_lines;
	double heard_at, beat_at, closed_at;
	int kills;

	const char *sudo_user, *sudo_path;
	struct remote_kernel kernel;
	bool wants_input;
	uint32_t cleared; /* a bit for each output */
	bool drops_files;
	struct rotation rotation; /* of the one output that can have it */
	uint64_t files_made;	  /* in that, by this run */
};

struct build {
	struct remote_kernel kernel;
	struct buffer module;
	bool succeeded;

	/* While it runs.  It belongs to `host` alone once it has asked about that one's files. */
	struct host *host;
	bool has_asked, awaits_answer;
	pid_t pid;
	struct wire wire;
	int errors;
	struct lines error_lines;
};

struct fleet {
	struct arena *arena;
	const struct remote_options *options;
	const struct remote_task *task;
	unsigned jobs, time_limit;
	struct console console;
	struct host *hosts;
	uint32_t count;

	struct build *building; /* one at a time */
	VEC(struct build *) builds;
	unsigned builds_started;

	int signals;
	int interruptions;
	double interrupted_at;
};

/* host.c: one connection. */
void host_connect(struct fleet *fleet, struct host *host);
void host_start(struct fleet *fleet, struct host *host, const struct buffer *module);
void host_serve(struct fleet *fleet, struct host *host);
bool host_is_open(const struct host *host);

/* Hangs up, which makes the agent end any run. */
void host_close(struct fleet *fleet, struct host *host);
void host_fail(struct fleet *fleet, struct host *host, const char *format, ...) PRINTF_LIKE(3, 4);

/* Reads what a non-blocking pipe has into `lines`.  At its end, closes it and sets *fd to -1. */
void relay_pipe(struct fleet *fleet, int *fd, struct lines *lines);

/* sending.c */

/* What a host's shell is to run. */
const char *sending_login(const struct remote_options *options);

/* For the lines WIRE_ABSENT and WIRE_NO_ROOM. */
void sending_start(struct fleet *fleet, struct host *host, const char *machine);
void sending_refused(struct fleet *fleet, struct host *host, const char *lack);

/* builds.c: gets each known host its module. */
void builds_serve(struct fleet *fleet);
void builds_take_answer(struct fleet *fleet, const struct host *host,
			const struct wire_message *answer);
void builds_interrupt(struct fleet *fleet);
void builds_free(struct fleet *fleet);

/* outputs.c */

/* What the output is called in its folder on a host. */
const char *output_name(struct arena *arena, const struct remote_options *options,
			const struct remote_output *output, uint32_t host);

/* Keeps other runs from every host's outputs, until this process ends.  Says why if it cannot. */
bool outputs_claim(struct fleet *fleet);

/* Applies a WIRE_FILE_ message.  Returns false, having said why, if it cannot. */
bool output_take(struct fleet *fleet, struct host *host, const struct wire_message *message);

/* fleet.c.  For a child that is to heed signals as a program usually does. */
void fleet_restore_signals(void);

#endif
