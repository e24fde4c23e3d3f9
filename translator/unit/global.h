/* A global variable, and what the passes learn of it. */
#ifndef UNIT_GLOBAL_H
#define UNIT_GLOBAL_H

#include "runtime/include/stp_stat.h"
#include "translator/ir/sharing.h"
#include "translator/unit/unit.h"

struct global {
	struct variable variable;
	const struct global_decl *decl;
	const struct source *source;
	bool reached;
	bool is_assigned;	/* by -G */
	uint32_t export_number; /* among the manifest's globals, from 1; 0 for a tapset's */

	bool has_arity;
	uint32_t arity; /* 0 for a scalar */
	struct span arity_at;
	struct typing *keys;
	int64_t capacity;
	bool grows; /* since the user chose no size */

	struct stp_stat_layout layout;
	struct span shape_at;
	bool needs_squares, needs_quantiles;

	bool has_sorted_walk, has_plain_walk; /* by foreach */
	bool fills_in_report;		      /* a cold handler with a loop may add rows */
	enum sharing sharing;
	bool locks_each_use; /* it is sharded, but a handler may use any keys */
	bool is_cold;	     /* no hot handler uses it */
	bool is_handed_over; /* it is split, and some handler uses it while hot ones run on */
	bool is_named_in_c;  /* by embedded code, which knows nothing of shares */
	bool taken_whole;    /* some handler stops all others to use it */
};

#endif
