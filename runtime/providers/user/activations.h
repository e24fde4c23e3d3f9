/* The calls in progress in probed programs, by their frames.  A frame belongs to a stack and not to
 * a thread, since coroutines and goroutines move between threads. */
#ifndef STP_PROVIDERS_USER_ACTIVATIONS_H
#define STP_PROVIDERS_USER_ACTIVATIONS_H

#include "compat/basics.h"
#include "stp_site.h"

struct stp_frame_key {
	void *space;   /* the process; set by the table */
	u64 file;      /* of the probed code: a tail call to another file starts a record there */
	u64 goroutine; /* or 0 */
	u64 slot;      /* of the return address; for a goroutine, from the top of its stack */
};

/* What one return site is waiting for. */
struct stp_call {
	struct stp_call *next;
	const struct stp_site *site;
	u64 function;
	u64 share[]; /* see providers/saved.h */
};

/* What is known of one frame.  Tail calls put several calls in it, which all return at once. */
struct stp_activation {
	void *links[2]; /* the table's own */
	struct stp_frame_key key;
	struct stp_call *calls; /* the latest first */
	u64 task;		/* that made the first call; only ever compared */
	u64 return_address, kept_registers;
	u64 landing; /* of a jump that is being taken, or 0 */
	bool is_repeat;
	bool has_left;		/* for code that has no return steps */
	const bool *is_watched; /* what stp_watch_return_spot() then gave */
};

/* Context: a part's hooks.  A child process returns from the calls that its parent was in, which
 * takes following forks.  Ending forgets every call, once the last hit is over. */
int stp_activations_open(void);
int stp_activations_follow_forks(void);
void stp_activations_end(void);
void stp_activations_close(void);

/* Context, for all below: the probed thread; in a module they may sleep.  Those that make something
 * return NULL past KRETACTIVE calls, or past the memory set aside. */

/* Takes the frame's record out of the table, or makes an empty one.  It is then the caller's alone,
 * until it is put back; one with no call and no landing is freed instead. */
struct stp_activation *stp_activation_take(struct stp_frame_key *key);
struct stp_activation *stp_activation_new(const struct stp_frame_key *key); /* after a take */
void stp_activation_put(struct stp_activation *activation);

/* In steps.c: forgets the calls.  If their return could have gone unseen, they count as skipped. */
void stp_activation_abandon(struct stp_activation *activation);

struct stp_call *stp_call_new(struct stp_activation *activation, const struct stp_site *site);
void stp_call_free(struct stp_call *call);

#endif
