/* The ways to show a profile.  Each appends to `out`. */
#ifndef COMMANDS_PROFILE_RENDER_H
#define COMMANDS_PROFILE_RENDER_H

#include "commands/profile/profile.h"

struct view {
	const struct profile *profile;
	const struct profile *before; /* to compare it with, or NULL */
	bool with_lines;
	double threshold; /* in percent: a report leaves out the rows below it */
};

void render_report(const struct view *view, struct buffer *out);
void render_difference(const struct view *view, struct buffer *out);
void render_folded(const struct view *view, struct buffer *out);
void render_flame_graph(const struct view *view, struct buffer *out);
void render_pprof(const struct view *view, struct buffer *out);

/* tally.c: the rows of a report. */

enum grouping {
	BY_PROCESS,
	BY_OBJECT,
	BY_SYMBOL,
	BY_LINE,
	BY_NAME, /* of the symbol, in whichever process and object */
};

/* What a grouping does not tell apart is NULL, or 0. */
struct place {
	const char *command, *object, *name, *file;
	uint64_t line;
};

struct row {
	struct place place;
	double self, total; /* in percent of the event */
	uint64_t samples;   /* of `self` */
	uint32_t last_stack;
};

typedef VEC(struct row) row_list;

/* The largest `self` comes first. */
row_list tally(struct arena *arena, const struct profile *profile, uint32_t event,
	       enum grouping grouping);

/* An object's path without its folders. */
const char *short_object(const char *object);

/* "1994 samples, 2.00 s", scaled. */
const char *describe_total(struct arena *arena, const struct profile *profile, uint32_t event);

/* folded.c: stacks as lines of names. */

/* What is in a path besides frames. */
enum {
	PART_PROCESS = FRAME_KINDS,
	PART_MARK, /* an event's name, or the sign of a cut */
};

/* `names` has the root first.  Each name ends in a control character: 1 + its kind. */
struct path {
	const char *names;
	uint64_t before, count;
};

typedef VEC(struct path) path_list;

/* Sorted, so that paths with the same start are together. */
path_list view_paths(struct arena *arena, const struct view *view);

/* The length of the first of `names`. */
size_t name_length(const char *names);

/* What a path's count is in. */
const char *path_unit(const struct profile *profile);

#endif
