/* An indirect function's symbol is that of a resolver, which returns the address of one of several
 * implementations when the file is loaded.  Those are the functions whose addresses it takes. */
#include "common/elf/elf_data.h"
#include "translator/debuginfo/object.h"

#include <string.h>

enum {
	DEEPEST_HELPER = 2
};

struct choice {
	struct object *o;
	dbg_address_list found;
	bool may_be_in_kernel;
};

/* Returns whether a function starts there. */
static bool offer(struct choice *c, uint64_t address)
{
	struct dbg_extent extent = dbg_extent_at(&c->o->handle, address);

	if (extent.start != address || (extent.is_guessed && !extent.symbol) ||
	    dbg_is_in_plt(&c->o->handle, address))
		return false;
	vec_push(c->o->arena, &c->found, address);
	return true;
}

static void consider(struct choice *c, const struct dbg_instruction *at)
{
	const char *vdso = c->o->dbg->cpu->vdso_prefix;
	uint64_t entry = at->mention;
	size_t left;
	const char *text = elf_file_bytes(c->o->file, entry, &left);

	if (!text || (!at->loads_mention && offer(c, entry)))
		return;
	c->may_be_in_kernel |= left > strlen(vdso) && !strncmp(text, vdso, strlen(vdso));
	while (offer(c, object_pointer_at(c->o, entry)) && !at->loads_mention)
		entry += c->o->is_32_bit ? 4 : 8;
}

static void search(struct choice *c, uint64_t function, int depth)
{
	const struct dbg_body *body = dbg_body_from(&c->o->handle, function);
	struct dbg_instruction at;

	for (uint64_t address = body->extent.start; address < body->extent.end; address++) {
		if (!dbg_body_has(body, address) || !dbg_decode(&c->o->handle, address, &at))
			continue;
		if (at.flow == DBG_FLOW_ON && at.mention)
			consider(c, &at);
		if (at.target && depth < DEEPEST_HELPER && !dbg_body_has(body, at.target) &&
		    !dbg_is_in_plt(&c->o->handle, at.target))
			search(c, at.target, depth + 1);
	}
}

dbg_address_list dbg_implementations(struct dbg_object *object, uint64_t resolver, const char **why)
{
	struct choice c = { .o = object_of(object) };

	search(&c, resolver, 0);
	if (c.may_be_in_kernel)
		*why = "it runs in the vDSO, the kernel's own library, which takes no probes; "
		       "probe "
		       "the program's calls of it with .plt(\"NAME\")";
	else if (!c.found.count)
		*why = "it is chosen when the file is loaded, by code that does not show the "
		       "choices; probe those by their own names, or its calls with .plt(\"NAME\")";
	return c.may_be_in_kernel ? (dbg_address_list){ 0 } : c.found;
}

uint64_t object_pointer_at(struct object *o, uint64_t address)
{
	uint64_t word = *elf_pointers_at(o->arena, o->file->elf, address, 1);

	return o->is_32_bit ? (uint32_t)word : word;
}
