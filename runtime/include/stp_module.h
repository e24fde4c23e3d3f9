/* The descriptor: what a script's module tells the runtime about itself. */
#ifndef STP_MODULE_H
#define STP_MODULE_H

#include "stp_limits.h"
#include "stp_site.h"

/* A piece of the runtime with a life of its own: a provider, or what some functions need.  It is
 * called stp_NAME_part, and is linked only into modules that use it.  Every hook is optional and
 * runs in process context; one that fails says why with stp_start_error().
 *
 * A run goes: open all, arm all, begin probes, start all, hits, disarm all, a grace period, end or
 * error probes, close all.  Teardown is in reverse order.  disarm() is called if arm() was, and
 * close() if open() was, even when they failed halfway. */
struct stp_part {
	const char *name;
	int (*open)(const struct stp_site *sites, u32 count);
	int (*arm)(void);
	void (*start)(void); /* once the begin probes are done and hits are handled */
	void (*disarm)(void);
	void (*close)(void);

	/* Data from the loader, at any time between open() and close(). */
	int (*receive)(const void *data, u32 size);
};

/* Declares stp_NAME_part and starts its definition. */
#define STP_PART(name)                                                                             \
	extern const struct stp_part stp_##name##_part;                                            \
	const struct stp_part stp_##name##_part

struct stp_use {
	const struct stp_part *part;
	const struct stp_site *sites;
	u32 count;
};

/* A global that -G can set, before anything is opened. */
struct stp_parameter {
	const char *name;
	s64 *number; /* one of these two is NULL */
	char *text;
};

enum stp_module_flag {
	STP_MODULE_NETLINK_ONLY = 1 << 0,
	STP_MODULE_TIMING = 1 << 1,	     /* -t */
	STP_MODULE_SUPPRESS_ERRORS = 1 << 2, /* --suppress-handler-errors */
	STP_MODULE_NO_OVERLOAD = 1 << 3,
	STP_MODULE_STREAMS = 1 << 4,	 /* handlers may print much, so buffers should be large */
	STP_MODULE_SAVES_TEXTS = 1 << 5, /* see stp_saved.h */
	STP_MODULE_MONITORED = 1 << 6,	 /* hits are timed as under -t, with no report */
};

struct stp_snapshot;

struct stp_module {
	struct stp_limits limits;
	u32 flags;
	u32 use_count, parameter_count, address_count, map_count;
	const struct stp_use *uses;
	const struct stp_parameter *parameters;
	u64 *addresses; /* filled by the loader before anything is opened; 0 if not found */
	struct stp_map *const *maps;
	u64 own_size;	/* of each context's own[] */
	u64 frame_size; /* of each context's frame */

	/* See stp_snapshot.h.  A pointer, so that a module with no globals links none of that. */
	int (*take_snapshot)(struct stp_snapshot *request);
	const struct stp_global *globals;
	u32 global_count;
};

extern const struct stp_module stp_module;

#endif
