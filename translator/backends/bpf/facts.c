/* Answers what the library asks about the kernel: see runtime/bpf/library.h. */
#include "runtime/include/stp_bpf.h"
#include "translator/backends/bpf/compiler.h"

#include <inttypes.h>
#include <string.h>

/* `path` is a type's name, and then any members with dots between.  NULL if there is none. */
static const struct dbg_type *follow_path(struct compiler *c, const char *path, int64_t *offset)
{
	char *rest = arena_strdup(c->arena, path);
	const char *why;
	const struct dbg_type *type = dbg_find_type(
		c->kernel, arena_printf(c->arena, "struct %s", strsep(&rest, ".")), &why);

	for (*offset = 0; type && rest;) {
		struct dbg_member member;

		if (!dbg_find_member(dbg_type_strip(type), strsep(&rest, "."), &member))
			return NULL;
		*offset += (int64_t)member.bit_offset / 8;
		type = member.type;
	}
	return type;
}

/* These come after the script's own, so their entries go at the manifest's end. */
uint32_t add_address(struct compiler *c, const char *object, const char *symbol, int64_t offset)
{
	manifest_add(&c->manifest, "address", object, symbol,
		     arena_printf(c->arena, "%" PRId64, offset), NULL);
	return c->address_count++;
}

static bool find_offset(struct compiler *c, const char *name, int64_t *offset)
{
	struct dbg_symbol symbol, anchor;

	if (!dbg_find_symbol(c->kernel, name, &symbol) ||
	    !dbg_find_symbol(c->kernel, DBG_KERNEL_ANCHOR, &anchor))
		return false;
	*offset = (int64_t)(symbol.address - anchor.address);
	return true;
}

int64_t address_of_symbol(struct compiler *c, const char *name)
{
	uint32_t *index = table_get(&c->symbols, name);
	int64_t offset;

	if (index)
		return *index;
	if (!find_offset(c, name, &offset))
		return -1;
	index = arena_new(c->arena, uint32_t);
	*index = add_address(c, "kernel", DBG_KERNEL_ANCHOR, offset);
	table_put(c->arena, &c->symbols, name, index);
	return *index;
}

void plan_landmark(struct compiler *c)
{
	int64_t offset;

	if (find_offset(c, STP_BPF_LANDMARK, &offset))
		manifest_add(&c->plan, "landmark",
			     arena_printf(c->arena, "offset=%" PRId64, offset), NULL);
}

int64_t answer_library(struct image_target *target, const char *question, const char *subject)
{
	struct compiler *c = (struct compiler *)target;
	struct dbg_symbol symbol;
	int64_t number;

	if (same_text(question, "address")) {
		c->reads_addresses = true;
		return address_of_symbol(c, subject);
	}
	if (same_text(question, "uses"))
		return same_text(subject, "user_calls") ? c->has_user_calls
							: opens_part(c, subject);
	if (same_text(question, "extent"))
		return dbg_find_symbol(c->kernel, subject, &symbol) ? (int64_t)symbol.size : -1;
	if (same_text(question, "per_cpu"))
		return dbg_find_symbol(c->kernel, subject, &symbol) && symbol.is_per_cpu
			       ? (int64_t)symbol.address
			       : -1;
	if (same_text(question, "function_id") || same_text(question, "struct_id"))
		return dbg_btf_id(c->kernel, subject,
				  *question == 'f' ? BTF_KIND_FUNC : BTF_KIND_STRUCT);
	if (same_text(question, "enumerator"))
		return dbg_find_enumerator(c->kernel, subject, &number) ? number : -1;
	const struct dbg_type *type = follow_path(c, subject, &number);

	if (!type)
		return -1;
	if (same_text(question, "is_pointer"))
		return dbg_type_strip(type)->kind == DBG_POINTER;
	return same_text(question, "size") ? (int64_t)dbg_type_size(type) : number;
}
