/* The manifest: all that the loader needs to know of a program. */
#include "common/formats/manifest.h"
#include "common/locate/locate.h"
#include "common/target/cpu.h"
#include "translator/debuginfo/debuginfo.h"
#include "translator/lower/lowerer.h"

static void describe_options(const struct unit *u, struct buffer *out)
{
	vec_each(option, &u->settings->options) {
		bool is_fixed = table_get(&u->syntax.fixed_options, option->name);

		manifest_add(out, "flag", option->name, option->form,
			     option->given && (is_fixed || !u->settings->runs_now) ? option->given
										   : option->usual,
			     option->help, option->is_text ? "string" : "long",
			     is_fixed ? "fixed" : "free",
			     table_get(&u->syntax.free_options, option->name) ? "global" : "none",
			     NULL);
	}
}

const char *write_manifest(struct lowerer *l)
{
	AUTO_BUFFER struct buffer out = { 0 };
	struct unit *u = l->u;

	manifest_add(&out, "spile", arena_printf(l->arena, "%d", MANIFEST_VERSION), NULL);
	manifest_add(&out, "kernel", u->kernel->release, dbg_kernel_build_id(dbg_of(u)),
		     kernel_cpu(u->kernel)->machine, NULL);
	vec_each(part, &l->program->parts)
		manifest_add(&out, "uses", part->name, NULL);
	buffer_add_text(&out, buffer_text(&l->formats_listed));
	buffer_add_text(&out, buffer_text(&l->places_listed));
	vec_each(object, &u->settings->symbol_objects) {
		const char *real = locate_one(u->arena, LOCATE_REAL, object, 0);

		if (real)
			manifest_add(&out, "symbols", real, NULL);
	}
	if (u->settings->cgroup)
		manifest_add(&out, "option", "cgroup", u->settings->cgroup, NULL);
	if (u->settings->is_bulk)
		manifest_add(&out, "option", "bulk", "1", NULL);
	describe_options(u, &out);
	describe_context(l, &out);
	buffer_add_text(&out, buffer_text(&u->manifest));
	return arena_strdup(l->arena, buffer_text(&out));
}
