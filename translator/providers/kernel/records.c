/* The fields of a tracepoint's record, as perf and tracefs show them: see tapsets/records.stp. */
#include "translator/providers/kernel/kernel.h"

#include <string.h>

/* These start the names of members that only say where a field is. */
#define FROM_START "__data_loc_"
#define FROM_MEMBER "__rel_loc_"

/* NULL if the member is no field. */
static const char *field_name(const char *member)
{
	if (!member || same_text(member, "ent") || same_text(member, "__data"))
		return NULL;
	if (starts_with(member, FROM_START))
		return member + strlen(FROM_START);
	return starts_with(member, FROM_MEMBER) ? member + strlen(FROM_MEMBER) : member;
}

static const dbg_member_list *members_of(const struct site *site)
{
	static const dbg_member_list none;
	const struct dbg_type *type = site->code->system ? dbg_record_type(site->code) : NULL;

	return type ? dbg_type_members(type) : &none;
}

text_list record_field_names(struct unit *u, const struct site *site)
{
	text_list names = { 0 };

	vec_each(member, members_of(site))
		if (field_name(member.name))
			vec_push(u->arena, &names, field_name(member.name));
	return names;
}

static struct expr *named(struct expr *e, const char *text)
{
	e->text = text;
	return e;
}

static struct expr *record_of(struct unit *u, const struct dbg_site *code, struct span span)
{
	struct dbg_symbol event;

	if (!dbg_find_symbol(code->object, arena_printf(u->arena, "event_%s", code->name), &event))
		return unit_invalid(u, span,
				    "the fields of '%s' take a kernel with CONFIG_KALLSYMS_ALL, or "
				    "its debug package",
				    code->name);
	return named(expr_new(u->arena, EXPR_CALL, span, code_address(u, code, event.address, span),
			      NULL),
		     "_trace_record");
}

static bool is_text(const struct dbg_type *type)
{
	type = dbg_type_strip(type);
	return type->kind == DBG_ARRAY &&
	       same_text(dbg_type_strip(dbg_type_target(type))->name, "char");
}

static struct expr *read_member(struct unit *u, const struct dbg_site *code,
				const struct dbg_member *member, struct span span)
{
	struct arena *arena = u->arena;
	struct expr *cast = expr_new(arena, EXPR_CAST, span, record_of(u, code, span), NULL);
	struct expr *field = named(expr_new(arena, EXPR_MEMBER, span, cast, NULL), member->name);
	int64_t size = (int64_t)dbg_type_size(member->type);

	cast->text = dbg_type_name(dbg_record_type(code));
	cast->module = code->object->name;
	if (is_text(member->type))
		return unit_refine_call(u,
					unit_call_runtime(u, span, RUNTIME_read_string, field,
							  expr_number(arena, span, size),
							  expr_number(arena, span, 0), NULL),
					0, MARK_USER);
	if (field_name(member->name) == member->name)
		return field;
	int64_t start =
		starts_with(member->name, FROM_MEMBER) ? (int64_t)member->bit_offset / 8 + size : 0;
	struct expr *text = expr_new(arena, EXPR_CALL, span,
				     expr_binary(arena, OP_ADD, record_of(u, code, span),
						 expr_number(arena, span, start)),
				     field, NULL);

	text->type = TYPE_STRING;
	return named(text, "_trace_text");
}

struct expr *read_record_field(struct unit *u, const struct site *site, const char *name,
			       struct span span)
{
	vec_each(member, members_of(site)) {
		if (!same_text(field_name(member.name), name))
			continue;
		((struct site *)site)->at.tracepoint.record_system = site->code->system;
		return read_member(u, site->code, &member, span);
	}
	return NULL;
}
