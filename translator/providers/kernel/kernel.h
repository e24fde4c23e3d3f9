/* What the kernel's providers share. */
#ifndef PROVIDERS_KERNEL_KERNEL_H
#define PROVIDERS_KERNEL_KERNEL_H

#include "common/target/cpu.h"
#include "runtime/include/stp_probes.h"
#include "translator/debuginfo/debuginfo.h"
#include "translator/debuginfo/pack.h"
#include "translator/providers/provider.h"

extern const struct provider timer_provider, stdin_provider, profile_provider, function_provider,
	statement_provider, tracepoint_provider, syscall_provider, watchpoint_provider,
	procfs_provider, netfilter_provider, callee_provider;

/* Reports a point that is wrong in itself, at the component of that name. */
void point_error(struct resolution *r, const char *component, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* False, with the failure set, if the kernel's configuration is known and lacks `option`. */
bool kernel_has(struct resolution *r, const char *option);

/* As in a script. */
const char *quoted(struct arena *arena, const char *text);

/* The kernel, or the modules that the point names.  Sets the failure if there are none. */
dbg_object_list point_objects(struct resolution *r);

/* `kernel` or `module("m")`, as the start of a site's point. */
const char *object_component(struct resolution *r, const struct dbg_object *object);

/* How a site names the object, which may be the kernel. */
struct stp_in_module in_module(struct dbg_object *object);

/* Adds the names of the installed modules that export a symbol which matches. */
void modules_exporting(struct unit *u, const char *glob, text_list *names);

/* What reads c->args[index]. */
struct expr *read_argument(struct unit *u, struct span span, int64_t index);

/* Where a link-time address of the site's object is at a hit. */
struct expr *code_address(struct unit *u, const struct dbg_site *code, uint64_t address,
			  struct span span);

/* Asks the site's provider for $NAME. */
struct expr *provided(struct unit *u, struct span span, const char *name);

/* Why no probe may go there, or NULL if one may. */
const char *why_blocked(struct unit *u, const struct dbg_site *code, bool at_return);

/* Adds a site at `code`, with `suffix` after its object in the point.  `options` are those of
 * enum stp_code_option. */
struct site *add_code_site(struct resolution *r, const struct dbg_site *code, uint32_t options,
			   const char *suffix);

/* function.c: makes it a site at its function's entry, or at the return. */
void settle_function_site(struct unit *u, struct site *site, bool at_return);

/* records.c: the fields of a tracepoint's record.  Reading one has the site keep the record. */
text_list record_field_names(struct unit *u, const struct site *site);
struct expr *read_record_field(struct unit *u, const struct site *site, const char *name,
			       struct span span);

/* watchpoint.c: adds a site at `address`, which is at->address unless that is an index.  NULL, with
 * the failure set or an error reported, if it cannot be watched. */
struct site *add_watchpoint(struct resolution *r, struct stp_at_watchpoint at, uint64_t address,
			    int64_t usual_length);

/* "name@file:line", or just the name where there is no DWARF; quoted. */
const char *code_label(struct arena *arena, const struct dbg_site *code);

#endif
