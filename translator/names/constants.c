/* In: bound code.  Out: a variable that nothing assigns, and that is named like an errno, a signal
 * or a flag, is that constant. */
#include "common/target/cpu.h"
#include "runtime/include/stp_errno.h"
#include "translator/debuginfo/debuginfo.h"
#include "translator/names/names.h"
#include "translator/names/uses.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

/* The kernel's enumerators that the tapsets' variables hold.  Any other may be a namesake of what
 * the author meant. */
static const char *const enumerators[] = {
	"FAULT_FLAG_*", "IPPROTO_*", "NETDEV_*", "NFPROTO_*", "NF_INET_*", "REQ_OP_*",
	"SDEV_*",	"DMA_*",     "SS_*",	 "TCP_*",     "*_SOFTIRQ", "SKB_DROP_REASON_*",
};

static bool find_in_tables(const struct cpu *cpu, const char *name, int64_t *value)
{
	for (size_t i = 0; i < STP_ERRNO_COUNT; i++) {
		*value = (int64_t)i;
		if (same_text(stp_errno_names[i], name))
			return true;
	}
	for (const struct cpu_constant *constant = cpu->syscalls->constants; constant->name;
	     constant++) {
		const char *known = constant->name;

		/* Each protocol family is an address family too. */
		*value = constant->value;
		if (same_text(known, name) ||
		    (starts_with(name, "AF_") && starts_with(known, "PF_") &&
		     !strcmp(known + 1, name + 1)))
			return true;
	}
	return false;
}

static bool find_in_kernel(struct unit *u, const char *name, int64_t *value)
{
	const char *why;

	for (size_t i = 0; i < ARRAY_SIZE(enumerators); i++) {
		if (fnmatch(enumerators[i], name, 0))
			continue;
		struct dbg_object *kernel = dbg_kernel(dbg_of(u), &why);

		return kernel && dbg_find_enumerator(kernel, name, value);
	}
	return false;
}

static bool may_be_constant(const struct variable *v)
{
	return isupper((unsigned char)v->name[strspn(v->name, "_")]);
}

/* NULL if there is no such constant. */
static struct expr *constant_named(struct unit *u, const char *name, struct span span)
{
	int64_t value;

	if (find_in_tables(kernel_cpu(u->kernel), name, &value) || find_in_kernel(u, name, &value))
		return expr_number(u->arena, span, value);
	/* These depend on the kernel's configuration, and only its headers have them. */
	if (starts_with(name, "GFP_") || starts_with(name, "__GFP_"))
		return unit_call_runtime(u, span, RUNTIME_gfp_value,
					 expr_string(u->arena, span, name), NULL);
	return NULL;
}

struct replacement {
	const struct variable *variable;
	bool is_only_read;
	expr_list reads;
};

static void note_use(struct use_walk *walk, struct expr *name, const struct expr *keys,
		     unsigned use)
{
	struct replacement *r = walk->data;

	if (name->variable != r->variable)
		return;
	r->is_only_read &= use == USE_READ && !keys;
	vec_push(walk->u->arena, &r->reads, name);
}

void replace_constants(struct unit *u, struct scope *scope, struct stmt *body)
{
	vec_each(v, &scope->variables) {
		struct replacement r = { .variable = v, .is_only_read = true };

		if (v->storage != STORAGE_LOCAL || !may_be_constant(v) ||
		    !constant_named(u, v->name, v->span))
			continue;
		uses_of_stmt(&(struct use_walk){ note_use, u, &r }, body);
		if (r.is_only_read)
			vec_each(read, &r.reads)
				*read = *constant_named(u, v->name, read->span);
	}
}

void initialise_constant(struct unit *u, struct global *global)
{
	struct global_decl decl = *global->decl;

	if (decl.initial || global->is_assigned || global->arity || global->variable.writes ||
	    !may_be_constant(&global->variable))
		return;
	decl.initial = constant_named(u, decl.name, decl.span);
	if (decl.initial && decl.initial->kind != EXPR_NUMBER)
		diag(u->diag, DIAG_ERROR, decl.span,
		     "'%s' is a constant of the kernel's; take it out of this declaration",
		     decl.name);
	else if (decl.initial)
		global->decl = arena_copy(u->arena, &decl, sizeof(decl));
}
