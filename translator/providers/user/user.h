/* What the providers of process probes share. */
#ifndef PROVIDERS_USER_USER_H
#define PROVIDERS_USER_USER_H

#include "runtime/include/stp_user.h"
#include "translator/providers/kernel/kernel.h"
#include "translator/providers/user/notes.h"

extern const struct provider user_code_provider, marker_provider, plt_provider,
	process_event_provider, process_syscall_provider, perf_provider, user_callee_provider,
	absolute_provider, process_data_provider, python_provider, java_provider,
	java_marker_provider;

/* Each of these patterns, after each way of naming a process and then a library. */
#define PROCESS_PATTERNS(rest) "process" rest, "process(string)" rest, "process(number)" rest
#define OBJECT_PATTERNS(rest) PROCESS_PATTERNS("[.library(string)]" rest)

/* A file to probe, and the processes in which its probes count. */
struct user_target {
	struct dbg_object *object;
	struct dbg_object *program; /* NULL for any that maps the object */
	int64_t pid;		    /* or 0 */
	const char *asked;	    /* the path by which it is asked for, links and all; or NULL */
};

typedef VEC(struct user_target) target_list;

/* targets.c.  Each sets the failure if it finds none. */

/* What the point's `process` names: by path, by pid, or from -c and -x. */
target_list point_programs(struct resolution *r);

/* The same, or the libraries of those that its `library` names. */
target_list point_targets(struct resolution *r);

/* The libraries that a program needs, or has mapped, whose names match. */
target_list target_libraries(struct resolution *r, const struct user_target *program,
			     const char *glob);

/* The same, for a point of another form: `name` is a path, or else `pid`, if either is given. */
target_list targets_named(struct resolution *r, const char *name, int64_t pid);

/* marker.c */

marker_list markers_of(struct arena *arena, struct dbg_object *object);

/* As add_uprobe().  The site's `data` is the marker. */
struct site *add_marker(struct resolution *r, const struct user_target *target,
			const struct marker *marker);

/* sites.c */

/* The object's number in the part "user_files". */
uint32_t user_file(struct unit *u, struct dbg_object *object);

/* For the `process` of a site. */
int64_t target_processes(struct unit *u, const struct user_target *target);

/* `process("path")`, with its `.library("path")`, as the start of a site's point. */
const char *target_label(struct resolution *r, const struct user_target *target);

/* A uprobe at the code, with `suffix` after the target in its point.  If there can be none, it
 * returns NULL and says why: in a warning if a wildcard chose the code, and else in an error. */
struct site *add_uprobe(struct resolution *r, const struct user_target *target,
			struct dbg_site *code, const char *suffix);

/* A place that no debug information describes.  NULL if the file has no code at that address. */
struct dbg_site *bare_code(struct unit *u, struct dbg_object *object, const char *name,
			   uint64_t address);

/* Such a function comes back a second time, or on another stack, past no return of its own. */
bool returns_twice(const char *function);

/* The contents of a section, or NULL. */
const unsigned char *section_bytes(struct dbg_object *object, const char *name, uint64_t *address,
				   size_t *size);

/* steps.c */

typedef VEC(struct stp_user_step) step_list;

/* Sets the steps and code->lost_slots; or returns why the code cannot be probed. */
const char *plan_steps(struct arena *arena, struct dbg_site *code, bool is_return,
		       step_list *steps);

/* perf.c */

/* The read_variable() of a uprobe's provider: it knows only @perf(). */
struct expr *perf_read_variable(struct unit *u, const struct site *site, const char *name,
				struct span span);

/* operands.c */

/* What reads a marker's argument, given as the assembler wrote it: "-4@-20(%rbp)". */
struct expr *marker_operand(struct unit *u, const struct dbg_site *code, const char *operand,
			    struct span span);

#endif
