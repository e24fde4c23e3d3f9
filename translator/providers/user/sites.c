/* Makes the sites of process probes, and lists the files that they need for the loader. */
#include "common/elf/identity.h"
#include "common/formats/manifest.h"
#include "common/locate/locate.h"
#include "translator/debuginfo/code.h"
#include "translator/providers/user/user.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <string.h>

const struct provider *const user_providers[] = {
	&user_code_provider,
	&marker_provider,
	&plt_provider,
	&process_event_provider,
	&process_syscall_provider,
	&perf_provider,
	&user_callee_provider,
	&absolute_provider,
	&process_data_provider,
	&python_provider,
	&java_provider,
	&java_marker_provider,
	NULL,
};

uint32_t user_file(struct unit *u, struct dbg_object *object)
{
	uint32_t *number = table_get(&u->files, object->path);

	if (number)
		return *number;
	AUTO_CLOSE int fd = open(locate_copy(u->arena, object->path) ?: "", O_RDONLY | O_CLOEXEC);

	number = arena_new(u->arena, uint32_t);
	table_put(u->arena, &u->files, object->path, number);
	*number = u->files.entries.count;
	manifest_add(&u->manifest, "file", object->path, file_identity(u->arena, fd) ?: "", NULL);
	manifest_add(&u->manifest, "object", object->path, dbg_build_id(object), NULL);
	return *number;
}

int64_t target_processes(struct unit *u, const struct user_target *target)
{
	unit_use_part(u, "target_set");
	unit_use_part(u, "user_files");
	return stp_user_process(
		target->pid, target->program && !target->pid ? user_file(u, target->program) : 0);
}

const char *target_label(struct resolution *r, const struct user_target *target)
{
	struct arena *arena = r->unit->arena;
	const struct dbg_object *program = target->program ? target->program : target->object;
	const char *process = "process";

	if (target->pid)
		process = arena_printf(arena, "process(%" PRId64 ")", target->pid);
	else if (program)
		process = arena_printf(arena, "process(%s)", quoted(arena, program->path));
	if (!target->program || target->program == target->object)
		return process;
	return arena_printf(arena, "%s.library(%s)", process, quoted(arena, target->object->path));
}

static bool has_wildcard(const struct probe_point *point)
{
	vec_each(component, &point->components) {
		const struct expr *argument = component.argument;

		if (same_text(component.name, "process") || same_text(component.name, "library"))
			continue;
		if (same_text(component.name, "callees") ||
		    (argument ? argument->kind == EXPR_STRING && strpbrk(argument->text, "*?[")
			      : same_text(component.name, "plt")))
			return true;
	}
	return false;
}

static uint32_t convention_flags(const struct dbg_site *code)
{
	switch (dbg_convention_at(code->object, code->address)) {
	case DBG_CONVENTION_C:
		break;
	case DBG_CONVENTION_GO:
		return STP_SITE_GO;
	case DBG_CONVENTION_GO_STACK:
		return STP_SITE_GO | STP_SITE_STACKED;
	}
	return 0;
}

static const char *obstacle_of(const struct dbg_site *code, bool is_return)
{
	if (is_return && convention_flags(code) &&
	    gelf_getclass(dbg_elf(code->object)) == ELFCLASS32)
		return "the goroutines of a 32-bit Go program cannot be followed; probe its entry";
	return code->obstacle;
}

struct site *add_uprobe(struct resolution *r, const struct user_target *target,
			struct dbg_site *code, const char *suffix)
{
	struct arena *arena = r->unit->arena;
	bool is_return = point_find(r->point, "return");
	const char *point = arena_printf(arena, "%s.%s%s", target_label(r, target), suffix,
					 is_return ? ".return" : "");
	step_list steps = { 0 };
	const char *why =
		obstacle_of(code, is_return) ?: plan_steps(arena, code, is_return, &steps);

	if (why) {
		resolution_fail(r, "%s", why);
		if (has_wildcard(r->point) || r->point->optional)
			diag(r->unit->diag, DIAG_WARNING, r->point->span, "%s is left out: %s",
			     point, why);
		else
			diag(r->unit->diag, DIAG_ERROR, r->point->span, "cannot probe %s: %s",
			     point, why);
		return NULL;
	}
	struct site *site = resolution_add(r);

	site->point = point;
	site->function = code->name;
	site->code = code;
	site->flags = STP_SITE_USER | (is_return ? STP_SITE_RETURN : 0) | convention_flags(code);
	if (!is_return && code->kind == DBG_SITE_ENTRY && !code->symbol_offset)
		site->flags |= STP_SITE_ENTRY;
	site->at.uprobe.process = target_processes(r->unit, target);
	site->at.uprobe.file = user_file(r->unit, target->object);
	site->at.uprobe.offset = code->offset;
	site->at.uprobe.steps = steps.items;
	site->at.uprobe.step_count = steps.count;
	return site;
}

struct dbg_site *bare_code(struct unit *u, struct dbg_object *object, const char *name,
			   uint64_t address)
{
	struct dbg_site *code = arena_new(u->arena, struct dbg_site);
	uint64_t offset;

	if (!dbg_file_offset(object, address, &offset))
		return NULL;
	*code = (struct dbg_site){
		.object = object,
		.kind = DBG_SITE_STATEMENT,
		.name = name,
		.offset = (int64_t)offset,
		.address = address,
	};
	return code;
}

const unsigned char *section_bytes(struct dbg_object *object, const char *name, uint64_t *address,
				   size_t *size)
{
	Elf *elf = dbg_elf(object);
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header) ||
		    !same_text(elf_strptr(elf, names, header.sh_name), name))
			continue;
		Elf_Data *data = elf_rawdata(section, NULL);

		*address = header.sh_addr;
		*size = data ? data->d_size : 0;
		return data ? data->d_buf : NULL;
	}
	return NULL;
}

bool returns_twice(const char *function)
{
	const char *name = function + strspn(function, "_");

	return same_text(name, "setjmp") || same_text(name, "sigsetjmp") ||
	       same_text(name, "vfork") || same_text(name, "getcontext") ||
	       same_text(name, "swapcontext");
}
