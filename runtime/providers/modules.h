/* Following probed modules as they are loaded and removed. */
#ifndef STP_PROVIDERS_MODULES_H
#define STP_PROVIDERS_MODULES_H

#include <linux/module.h>
#include <linux/notifier.h>

#include "stp_module.h"

/* A module that has sites. */
struct stp_target {
	const struct stp_site **sites; /* in the script's order */
	u32 count;
	bool seen;	       /* it has been loaded at some time in the run */
	struct module *module; /* while it is loaded */
	void *data;	       /* the part's own */
};

/* The part sets the three hooks.  They run in process context, one at a time. */
struct stp_follower {
	int (*prepare)(struct stp_target *target); /* sets data, from stp_alloc() */
	int (*attach)(struct stp_target *target);
	void (*detach)(struct stp_target *target); /* even if attach() failed or was not called */

	struct stp_target *targets;
	u32 count;
	const struct stp_site **sites;
	struct notifier_block coming, going;
};

/* These stand for the hooks of the same name in a struct stp_part. */
int stp_follower_open(struct stp_follower *follower, const struct stp_site *sites, u32 count);
int stp_follower_arm(struct stp_follower *follower);
void stp_follower_disarm(struct stp_follower *follower);
void stp_follower_close(struct stp_follower *follower);

/* Defines a part that does nothing but follow modules, from the follower's three hooks. */
#define STP_FOLLOWING_PART(part, ...)                                                              \
	static struct stp_follower follower = { __VA_ARGS__ };                                     \
	static int open_follower(const struct stp_site *sites, u32 count)                          \
	{                                                                                          \
		return stp_follower_open(&follower, sites, count);                                 \
	}                                                                                          \
	static int arm_follower(void)                                                              \
	{                                                                                          \
		return stp_follower_arm(&follower);                                                \
	}                                                                                          \
	static void disarm_follower(void)                                                          \
	{                                                                                          \
		stp_follower_disarm(&follower);                                                    \
	}                                                                                          \
	static void close_follower(void)                                                           \
	{                                                                                          \
		stp_follower_close(&follower);                                                     \
	}                                                                                          \
	STP_PART(part) = { .name = #part,                                                          \
			   .open = open_follower,                                                  \
			   .arm = arm_follower,                                                    \
			   .disarm = disarm_follower,                                              \
			   .close = close_follower }

#endif
