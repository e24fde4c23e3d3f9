/* The one interface between the loader and what it loads.  A back end is a folder of
 * loader/backends that fills in the hooks, and a row in backends.c there.
 *
 * A run is read, load, connect, configure, open_parts, arm, stop, finish, disconnect, unload and
 * close, in that order.  One that was detached starts with rejoin and resume, and goes on from
 * stop.  The records, accounts, messages and snapshots of stp_protocol.h are the same for every
 * back end; how they get out of the kernel is its own affair. */
#ifndef LOADER_PROGRAM_BACKEND_H
#define LOADER_PROGRAM_BACKEND_H

#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "stp_protocol.h"

struct program;

struct backend {
	const char *suffix, *noun; /* of its files */

	/* Loading and arming.  A hook that fails says why; from connect() on it may instead end
	 * with program_failed_to().  load() and configure() each take their own of the user's
	 * NAME=VALUE words. */

	/* Refuses a file that is not ours, is damaged, or was built for another kernel. */
	bool (*read)(struct program *program, bool wants_unique_name);
	bool (*load)(struct program *program, const text_list *settings);
	bool (*connect)(struct program *program, const struct stp_settings *settings);
	bool (*configure)(struct program *program, const text_list *settings);
	bool (*open_parts)(struct program *program); /* upload() works from here on */
	bool (*arm)(struct program *program);	     /* and runs the begin probes */

	/* Control, from any thread once connected.  From here on, a hook that fails leaves the
	 * cause in errno, unless its comment says otherwise. */

	/* No new hit is handled.  Before connect() it does nothing. */
	void (*stop)(struct program *program);
	bool (*status)(struct program *program, struct stp_status *status);

	/* Takes the oldest message, which lives in `room`.  NULL if there is none. */
	const struct stp_message *(*message)(struct program *program, struct buffer *room);

	/* Sleeps until there is a message, the run is over or a signal comes; -1 is no limit. */
	void (*wait)(struct program *program, int milliseconds);

	/* The part of the runtime gets all of it in one call. */
	bool (*upload)(struct program *program, const char *part, const void *data, size_t size);

	/* Reading records. */

	bool (*open_buffers)(struct program *program); /* sets program->rings */
	void (*close_buffers)(struct program *program);

	/* Gives back the room that has been read, and makes what is new readable in the rings. */
	bool (*exchange)(struct program *program, struct stp_exchange *exchange);

	/* From any thread: ends the wait of exchange(), and stores the time by the records' clock.
	 */
	bool (*flush)(struct program *program, uint64_t *now);

	/* Reading globals, from any thread. */

	bool (*snapshot)(struct program *program, struct stp_snapshot *request);

	/* Appends what the script's procfs probe of that name writes; ENOENT if it has none. */
	bool (*read_probe)(struct program *program, const char *name, struct buffer *text);
	bool (*write_probe)(struct program *program, const char *name, const char *text);

	/* Unloading. */

	/* Disarms, and runs the end or error probes, which may wait for the reader. */
	bool (*finish)(struct program *program);

	/* Ends the run, unless it is detached.  It accepts a program that is not connected. */
	void (*disconnect)(struct program *program);
	bool (*unload)(struct program *program); /* says why it fails */

	/* Disconnects, and frees what read() or rejoin() made, even if that failed. */
	void (*close)(struct program *program);

	/* Runs that go on with no loader. */

	/* The note is a manifest, which rejoin() gives to the next loader. */
	bool (*detach)(struct program *program, const struct buffer *note);

	/* Connects to the run that program->path names, which stays detached.  Says why it fails.
	 */
	bool (*rejoin)(struct program *program);

	/* Makes the run ours again, and stores where each ring is to be read from. */
	bool (*resume)(struct program *program, struct stp_exchange *tails);

	/* Ends and unloads the detached runs whose names match a pattern.  Says why it fails. */
	bool (*remove)(const char *pattern);
};

#endif
