/* What a handler or function does, with all that it calls. */
#ifndef ANALYSIS_EFFECTS_H
#define ANALYSIS_EFFECTS_H

#include "translator/unit/global.h"

struct access {
	struct global *global;
	unsigned use; /* enum use */

	/* The one EXPR_INDEX or EXPR_IN whose keys all the accesses have; NULL if they differ, or
	 * if a function has its own. */
	const struct expr *keys;
};

enum script_lock {
	SCRIPT_LOCK_NONE,
	SCRIPT_LOCK_OWN_SHARE,
	SCRIPT_LOCK_HAND_OVER, /* all of it, until it has taken over what the CPUs have added */
	SCRIPT_LOCK_ALL
};

/* Why a handler cannot let the CPUs go before it ends. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_BRIEF,
	OBSTACLE_CHANGES,
	OBSTACLE_SHARDED,
	OBSTACLE_SIZED,
	OBSTACLE_ADDS,
	OBSTACLE_ORDER,
};

/* Locks are taken in two stages, so that a timer can count its ticks and disturb no CPU. */
enum lock_stage {
	STAGE_NONE,
	STAGE_COLD, /* those of globals that no hot handler uses */
	STAGE_ALL,
};

struct effects {
	VEC(struct access) accesses; /* by the globals' ids */
	unsigned marks;		     /* those that a caller inherits, such as MARK_PRINTS */
	bool writes_globals;
	bool unbounded; /* it loops or recurses */
	bool recursive, catches;
	int64_t statements;		   /* the most that it runs otherwise */
	const struct effects *last_caller; /* to have taken in the accesses */
	uint32_t height;		   /* of the calls below it */

	/* Of a handler, set by choose_sharing() */
	bool goes_through_arrays; /* so it may run more statements for each of their rows */
	enum script_lock script_lock;
	enum obstacle obstacle; /* these two are for SCRIPT_LOCK_ALL */
	const struct global *stops_for;
	VEC(struct access) locks; /* with keys for a shard */

	/* Set by lowering */
	bool fails;
	uint64_t frame_slots;			/* strings, with those of its deepest calls */
	uint64_t level_slots, last_level_slots; /* if recursive: alone, and with other calls */
};

/* Whether a statement is charged to the budget. */
bool stmt_is_charged(const struct stmt *s);

bool same_expr(const struct expr *a, const struct expr *b);

/* The locks that must be held for the globals that it uses, and to write a record. */
enum lock_stage expr_needs_locks(struct unit *u, struct expr *e);
enum lock_stage stmt_needs_locks(struct unit *u, struct stmt *s);

#endif
