/* Pass 3.  In: an elaborated unit.  Out: its C, which holds only handlers and tables. */
#include "translator/emit/emit.h"

static bool asks_for_groups(const struct unit *u)
{
	vec_each(f, &u->functions)
		if (f->decl->runtime && text_list_has(&f->decl->runtime->parts, "regex"))
			return true;
	return false;
}

static void emit_code(struct emitter *em)
{
	const struct unit *u = em->u;

	vec_each(global, &u->globals)
		emit_global(em, global);
	vec_each(f, &u->functions)
		f->large_frame = large_frame_bytes(&f->scope, f->body, f->effects) +
				 embedded_stack_bytes(u, f);
	vec_each(f, &u->functions)
		if (f->effects->recursive)
			emit(em, "%s;", function_head(em, f));
	vec_each(f, &u->functions)
		if (!f->decl->runtime)
			emit_function(em, f);
	vec_each(h, &u->handlers)
		emit_handler(em, h);
	emit_tables(em);
}

void unit_emit(struct unit *u, struct buffer *out)
{
	AUTO_BUFFER struct buffer code = { 0 };
	uint64_t size = u->limits.string_size;
	uint64_t slot_size = u->has_marks ? STP_MARKED_SIZE(size) : size;
	struct emitter em = {
		.u = u,
		.arena = u->arena,
		.out = out,
		.slot_size = (slot_size + 7) / 8 * 8,
		.captures = asks_for_groups(u),
	};

	emit(&em, "/* Written by spile from a script. */");
	emit(&em, "#define STP_STRING %lld", u->limits.string_size);
	if (u->has_embedded_c)
		emit_embedded_prelude(&em);
	else
		emit(&em, "#include \"stp_script.h\"");
	em.out = &code;
	emit_code(&em);
	buffer_printf(out, "\n%s%s", buffer_text(&em.declarations), buffer_text(&code));
	buffer_free(&em.declarations);
}
