/* What the kernel's providers share. */
#include "translator/providers/kernel/kernel.h"

#include "common/files/files.h"
#include "translator/debuginfo/variables.h"

#include <fnmatch.h>
#include <string.h>

void point_error(struct resolution *r, const char *component, const char *format, ...)
{
	const struct component *at = point_find(r->point, component);
	const char *text;
	va_list args;

	va_start(args, format);
	text = arena_vprintf(r->unit->arena, format, args);
	va_end(args);
	diag(r->unit->diag, DIAG_ERROR, at ? at->span : r->point->span, "%s", text);
}

bool kernel_has(struct resolution *r, const char *option)
{
	struct kernel *kernel = r->unit->kernel;

	if (*kernel_config(kernel, option) || !*kernel_config(kernel, "CONFIG_MODULES"))
		return true;
	resolution_fail(r, "it needs a kernel built with %s, which %s is not", option,
			kernel->release);
	return false;
}

const char *quoted(struct arena *arena, const char *text)
{
	AUTO_BUFFER struct buffer out = { 0 };

	unparse_string(&out, text);
	return arena_strdup(arena, buffer_text(&out));
}

dbg_object_list point_objects(struct resolution *r)
{
	const char *module = point_string(r->point, "module", NULL);
	struct dbg *dbg = dbg_of(r->unit);
	dbg_object_list objects = { 0 };
	const char *why = NULL;

	if (module && !same_text(module, "kernel")) {
		objects = dbg_modules(dbg, module, &why);
	} else {
		struct dbg_object *kernel = dbg_kernel(dbg, &why);

		if (kernel)
			vec_push(r->unit->arena, &objects, kernel);
	}
	if (!objects.count)
		resolution_fail(r, "%s", why);
	return objects;
}

const char *object_component(struct resolution *r, const struct dbg_object *object)
{
	struct arena *arena = r->unit->arena;
	const char *given = point_string(r->point, "module", "");

	if (object->kind == DBG_KERNEL)
		return "kernel";
	return arena_printf(arena, "module(%s)",
			    quoted(arena, strchr(given, '/') ? given : object->name));
}

struct stp_in_module in_module(struct dbg_object *object)
{
	if (object->kind != DBG_MODULE)
		return (struct stp_in_module){ 0 };
	return (struct stp_in_module){ object->name, dbg_build_id(object) };
}

/* Each line of modules.symbols is "alias symbol:NAME MODULE". */
void modules_exporting(struct unit *u, const char *glob, text_list *names)
{
	static const char prefix[] = "alias symbol:";
	AUTO_BUFFER struct buffer text = { 0 };
	char *rest;

	if (!read_file(arena_printf(u->arena, "%s/modules.symbols", u->kernel->modules_folder),
		       &text))
		return;
	for (rest = text.data; rest;) {
		char *line = strsep(&rest, "\n");
		char *module = strrchr(line, ' ');

		if (!starts_with(line, prefix) || module < line + strlen(prefix))
			continue;
		*module++ = '\0';
		if (!fnmatch(glob, line + strlen(prefix), 0) && !text_list_has(names, module))
			vec_push(u->arena, names, arena_strdup(u->arena, module));
	}
}

struct expr *read_argument(struct unit *u, struct span span, int64_t index)
{
	return unit_call_runtime(u, span, RUNTIME_argument, expr_number(u->arena, span, index),
				 NULL);
}

struct expr *code_address(struct unit *u, const struct dbg_site *code, uint64_t address,
			  struct span span)
{
	const char *anchor;
	int64_t offset;

	/* A user site's part passes its address. */
	if (code->object->kind == DBG_USER)
		return expr_binary(u->arena, OP_ADD, read_argument(u, span, 0),
				   expr_number(u->arena, span, (int64_t)(address - code->address)));
	if (!dbg_anchor_address(code->object, address, &anchor, &offset) || !anchor)
		return unit_invalid(u, span, "no symbol of %s says where %#llx will be",
				    code->object->name, (unsigned long long)address);
	return unit_call_runtime(
		u, span, RUNTIME_symbol_address,
		expr_number(u->arena, span, unit_address(u, code->object->name, anchor, offset)),
		expr_string(u->arena, span, code->name), NULL);
}

struct expr *provided(struct unit *u, struct span span, const char *name)
{
	struct expr *e = expr_new(u->arena, EXPR_CONTEXT, span, NULL);

	e->text = name;
	return e;
}

const char *code_label(struct arena *arena, const struct dbg_site *code)
{
	if (!code->file)
		return quoted(arena, code->name);
	return quoted(arena, arena_printf(arena, "%s@%s:%u", code->name, code->file, code->line));
}

struct site *add_code_site(struct resolution *r, const struct dbg_site *code, uint32_t options,
			   const char *suffix)
{
	struct unit *u = r->unit;
	struct site *site = resolution_add(r);
	const char *object = object_component(r, code->object);

	if (point_find(r->point, "kprobe"))
		object = point_find(r->point, "module")
				 ? arena_printf(u->arena, "kprobe.%s", object)
				 : "kprobe";
	site->point = arena_printf(u->arena, "%s.%s", object, suffix);
	site->function = code->name;
	site->code = code;
	/* A module's init code is gone if the module was loaded before the script. */
	if (r->point->optional || (code->flags & DBG_INIT_TEXT))
		options |= STP_CODE_OPTIONAL;
	site->at.code.options = options;
	if (code->object->kind == DBG_MODULE) {
		site->at.code.module = in_module(code->object);
		site->at.code.symbol = code->anchor;
		site->at.code.address = code->offset;
	} else {
		site->at.code.address = unit_address(u, "kernel", code->anchor, code->offset);
	}
	return site;
}
