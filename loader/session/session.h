/* One run of a program, from loading to unloading.
 *
 * Three threads share it.  The caller's takes the program through its steps, and begin and end
 * probes run in it.  The reader's (stream.c) feeds the sink, and may be held up by it.  The
 * watcher's (signals.c) waits for nothing but signals, so that a run can always be stopped. */
#ifndef LOADER_SESSION_SESSION_H
#define LOADER_SESSION_SESSION_H

#include "loader/process/children.h"
#include "loader/program/program.h"
#include "loader/records/sink.h"

#include <pthread.h>

enum session_mode {
	SESSION_RUN,
	SESSION_LOAD,	/* start the run, and detach from it */
	SESSION_ATTACH, /* to a detached run, whose module's name is module_path */
};

/* Something that serves others while the run lasts, as --metrics does.  Its hooks run in the caller
 * of session_run(), and those that fail say why. */
struct session_server {
	bool (*open)(struct session_server *server, struct session *session); /* before loading */
	bool (*serve)(struct session_server *server); /* once the begin probes have run */

	/* Before the end probes run.  It may come again, and without open(). */
	void (*close)(struct session_server *server);
};

struct session_options {
	const struct service *const *services; /* what a program may ask for; NULL ends them */
	enum session_mode mode;
	const char *module_path;
	text_list settings; /* name=value */
	text_list words;    /* for the script's own options */
	const char *command;
	pid_t target;
	pid_t namespaces_of;  /* --target-namespaces, or 0 */
	const char *cgroup;   /* in place of the one that the module was built for */
	double seconds;	      /* 0 for no limit */
	uint32_t buffer_size; /* for each CPU; 0 leaves it to the module */
	int verbosity;
	bool unique_name, quiet, warnings_fail;
	bool is_monitored;	       /* the output is shown in the monitor's window */
	bool may_detach;	       /* on SIGQUIT, which otherwise ends the run */
	struct record_sink *bulk_sink; /* if allowed, the sink for a program built with -b */
	struct session_server *server; /* optional */
	void (*on_start)(void);	       /* optional: called once the run is under way */
};

struct session {
	struct arena arena; /* for the caller's thread only */
	const struct session_options *options;
	struct record_sink *sink;
	struct program program;
	text_list settings; /* those of the options, with the script's own options */
	struct children children;
	struct symboliser *symboliser; /* set by a sink's open(), if it names stacks itself */
	bool sink_reports_drops;       /* likewise, if it tells the user of dropped records */
	bool escapes_output;	       /* likewise, if traced text is escaped in its output */

	/* While the program is loaded */
	struct stream *stream;
	_Atomic pid_t reader_thread;
	struct open_service *_Atomic services;

	/* See detach.h */
	bool detached, was_detached;
	_Atomic bool can_detach, detach_wanted;

	/* When it has finished */
	struct stp_status status;
	uint64_t delivered;
	uint64_t gaps; /* the records that the stream said were dropped */
	bool started;  /* the probes were armed */

	_Atomic bool failed, warned;

	/* Counts the user's requests to end or detach.  From the first on, a system call that
	 * blocks in the caller's or the reader's thread fails with EINTR within a moment. */
	_Atomic int interruptions;
	_Atomic bool switch_wanted;	 /* SIGUSR2 came */
	_Atomic uint32_t switch_signals; /* how often; the sink's flush() follows each */
};

/* Runs a module to its end, and returns the status to exit with.  It takes over the process's
 * signals and children. */
int session_run(const struct session_options *options, struct record_sink *sink);

/* Any thread may call the rest. */

/* Stops the handlers; session_fail() also makes the exit status 1. */
void session_stop(struct session *session);
void session_fail(struct session *session);

/* Whether traced text is escaped on its way to that descriptor. */
bool session_escapes(const struct session *session, int fd);

/* Gives a notice to the sink, and if it is `shown` prints it on standard error. */
void session_say(struct session *session, const struct notice *notice, bool shown);

/* "WARNING: ..." on standard error, unless warnings are off. */
void session_warn(struct session *session, const char *format, ...) PRINTF_LIKE(2, 3);

/* Hands the sink text in place of `record`.  For the reader's thread only. */
void session_print(struct session *session, const struct record *record, const char *text);

#endif
