/* python3.module().function(), on CPython's markers.  They fire for every function, and each hit is
 * tested for its file and its name. */
#include "common/elf/elf_data.h"
#include "common/locate/locate.h"
#include "common/text/globs.h"
#include "runtime/include/stp_python.h"
#include "translator/debuginfo/spec.h"
#include "translator/providers/user/interpreters.h"

#include <stdlib.h>
#include <string.h>

#define IS_WANTED "@is_wanted"

/* A site's `data`. */
struct python {
	const struct marker *marker; /* NULL for a site that only sets a semaphore */
	int version;
	uint64_t runtime; /* the address of _PyRuntime */
	struct spec spec;
	const char *module;
};

static bool has_runtime(const struct user_target *target, struct dbg_symbol *runtime)
{
	return dbg_find_symbol(target->object, "_PyRuntime", runtime);
}

/* The interpreter is in the program, or in a library of it. */
static bool find_in(struct resolution *r, const target_list *programs, struct user_target *found,
		    struct dbg_symbol *runtime)
{
	vec_each(program, programs) {
		target_list files = has_runtime(&program, runtime)
					    ? (target_list){ 0 }
					    : target_libraries(r, &program, "libpython3*");

		*found = files.count ? files.items[0] : program;
		if (has_runtime(found, runtime))
			return true;
	}
	return false;
}

static bool find_interpreter(struct resolution *r, struct user_target *found,
			     struct dbg_symbol *runtime)
{
	target_list programs = targets_named(r, NULL, 0);

	if (find_in(r, &programs, found, runtime))
		return true;
	programs = targets_named(r, "python3", 0);
	if (find_in(r, &programs, found, runtime))
		return true;
	programs = targets_named(r, "/usr/bin/python3", 0);
	resolution_fail(r, "there is no Python 3 here; name one with -c or -x");
	return find_in(r, &programs, found, runtime);
}

/* Before 3.11 only the name of the file says which it is. */
static int version_of(const struct user_target *python)
{
	const char *name = strstr(basename(python->object->path), "python3.");
	struct dbg_symbol version;

	if (dbg_find_symbol(python->object, "Py_Version", &version))
		return (int)elf_number_at(dbg_elf(python->object), version.address + 2, 1);
	return name ? (int)strtol(name + strlen("python3."), NULL, 10) : 0;
}

/* 3.11 reaches its other markers only while that for lines is enabled.  A semaphore is set by a
 * probe, so this one is where no program goes that is to live. */
static void enable_lines(struct resolution *r, const struct user_target *target)
{
	const struct marker *line = marker_named(r, target, "line");
	struct dbg_symbol fatal;

	if (!line || !dbg_find_symbol(target->object, "Py_FatalError", &fatal))
		return;
	struct marker unreached = *line;

	unreached.address = fatal.address;
	struct site *site = add_marker(r, target, &unreached);

	if (site)
		site->data = arena_new(r->unit->arena, struct python);
}

static void add_sites(struct resolution *r, const struct user_target *target, struct python python,
		      const char *name)
{
	struct resolution aside = resolution_aside(r);
	marker_list markers = markers_of(r->unit->arena, target->object);

	vec_each(marker, &markers) {
		struct site *site =
			same_text(marker->name, name) ? add_marker(&aside, target, marker) : NULL;

		python.marker = marker;
		if (site)
			site->data = arena_copy(r->unit->arena, &python, sizeof(python));
	}
	if (aside.sites.count && python.version == 11 && !same_text(name, "line"))
		enable_lines(&aside, target);
	adopt_sites(r, &aside);
	r->filter = provided(r->unit, r->point->span, IS_WANTED);
}

static void resolve_python(struct resolution *r)
{
	struct python python = { .module = point_string(r->point, "module", "") };
	bool is_return = point_find(r->point, "return");
	struct user_target target;
	struct dbg_symbol runtime;
	const char *why;

	if (!spec_parse(r->unit->arena, point_string(r->point, "function", ""), &python.spec,
			&why)) {
		point_error(r, "function", "%s", why);
		return;
	}
	if (!kernel_has(r, "CONFIG_UPROBES") || !find_interpreter(r, &target, &runtime))
		return;
	bool at_line = python.spec.lines.count && !is_return && !point_find(r->point, "call");
	const char *name = at_line ? "line" : is_return ? "function__return" : "function__entry";

	python.version = version_of(&target);
	python.runtime = runtime.address;
	if (python.version < STP_PYTHON_OLDEST || python.version > STP_PYTHON_NEWEST_MARKED ||
	    !marker_named(r, &target, name))
		resolution_fail(r,
				"%s has no markers in its functions; start the program with a "
				"Python from 3.%d to 3.%d that "
				"was built --with-dtrace, as Debian's and Fedora's are",
				target.object->path, STP_PYTHON_OLDEST, STP_PYTHON_NEWEST_MARKED);
	else if (python.version < 11 && strchr(python.spec.name, '.'))
		resolution_fail(
			r,
			"before Python 3.11 a method does not know its class; give its name alone");
	else if (python.spec.lines.count && !at_line)
		resolution_fail(r, "lines choose statements, which have no .call or .return; leave "
				   "out one or the other");
	else
		add_sites(r, &target, python, name);
}

/* A module is a file, a package or frozen into the interpreter.  A script need not end in .py. */
static const char *module_regex(struct arena *arena, const char *module)
{
	char *path =
		arena_strndup(arena, module, strlen(module) - (ends_with(module, ".py") ? 3 : 0));
	const char *frozen = glob_as_regex(arena, path, ".");
	bool is_dotted = !strchr(path, '/');

	for (char *dot = path; is_dotted && (dot = strchr(dot, '.'));)
		*dot = '/';
	return arena_printf(arena, "(^|/)%s(\\.py|/__init__\\.py)?$|^<frozen %s>$",
			    glob_as_regex(arena, path, "."), frozen);
}

struct python_hit {
	struct unit *u;
	const struct site *site;
	const struct python *python;
	struct span span;
};

static struct expr *operand(const struct python_hit *r, uint32_t index)
{
	const text_list *operands = &r->python->marker->arguments;

	return marker_operand(r->u, r->site->code,
			      index < operands->count ? operands->items[index] : "", r->span);
}

static struct expr *call(const struct python_hit *r, enum runtime_row row, struct expr *more)
{
	return unit_call_runtime(
		r->u, r->span, row, expr_number(r->u->arena, r->span, r->python->version),
		code_address(r->u, r->site->code, r->python->runtime, r->span), more, NULL);
}

static struct expr *file_name(const struct python_hit *r)
{
	return call(r, RUNTIME_python_variable, expr_string(r->u->arena, r->span, "$file"));
}

static struct expr *function_name(const struct python_hit *r)
{
	return call(r, RUNTIME_python_function, operand(r, 0));
}

static struct expr *line_is(const struct python_hit *r, enum op op, uint32_t line, bool is_relative)
{
	struct arena *arena = r->u->arena;

	return expr_binary(arena, op, operand(r, 2),
			   joined(r->u, OP_ADD, expr_number(arena, r->span, line),
				  is_relative ? call(r, RUNTIME_python_first_line, NULL) : NULL));
}

static struct expr *is_wanted(const struct python_hit *r)
{
	struct unit *u = r->u;
	const struct spec *spec = &r->python->spec;
	struct expr *lines = NULL;
	struct expr *test = text_matches(
		u, function_name(r),
		arena_printf(u->arena, "(^|\\.)%s$", glob_as_regex(u->arena, spec->name, "[^.]")));

	test = joined(u, OP_AND, test, text_matches(u, function_name(r), "."));
	test = joined(u, OP_AND, test,
		      text_matches(u, file_name(r), module_regex(u->arena, r->python->module)));
	if (spec->file)
		test = joined(u, OP_AND, test,
			      text_matches(u, file_name(r),
					   arena_printf(u->arena, "(^|/)%s$",
							glob_as_regex(u->arena, spec->file, "."))));
	vec_each(range, &spec->lines)
		lines = joined(u, OP_OR, lines,
			       joined(u, OP_AND,
				      line_is(r, OP_GREATER_EQUAL, range.first, range.is_relative),
				      line_is(r, OP_LESS_EQUAL, range.last, range.is_relative)));
	return joined(u, OP_AND, test, lines);
}

/* Which variables there are is known only at a hit. */
static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	struct python_hit r = { u, site, site->data, span };

	if (same_text(name, IS_WANTED))
		return r.python->marker ? is_wanted(&r) : expr_number(u->arena, span, 0);
	if (name[0] == '@' && !same_text(name, "@call:ppfunc"))
		return NULL;
	if (!r.python->marker)
		return same_text(name, "$line") ? expr_number(u->arena, span, 0)
						: expr_string(u->arena, span, "");
	if (same_text(name, "$line"))
		return operand(&r, 2);
	if (name[0] == '@' || same_text(name, "$name"))
		return function_name(&r);
	if (same_text(name, "$file"))
		return file_name(&r);
	if (same_text(name + (name[0] == '$'), "return") &&
	    !same_text(r.python->marker->name, "function__return"))
		return unit_invalid(u, span, "$%s is known only in a .return probe", name);
	return call(&r, RUNTIME_python_variable, expr_string(u->arena, span, name));
}

const struct provider python_provider = {
	.patterns = (const char *const[]){ "python3.module(string).function(string)[.call]",
					   "python3.module(string).function(string).return", NULL },
	.kind = STP_AT_UPROBE,
	.phase = PHASE_HOT,
	.resolve = resolve_python,
	.read_variable = read_variable,
};
