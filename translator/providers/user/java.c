/* java().class().method().  Under a flag, HotSpot calls a function of its own as any method is
 * entered or left.  That function has a marker, and is probed at its start, where the interpreter's
 * registers are still whole.  Each hit is tested for its method. */
#include "common/files/files.h"
#include "common/formats/manifest.h"
#include "common/system/procfs.h"
#include "common/text/globs.h"
#include "runtime/include/stp_java.h"
#include "translator/debuginfo/code.h"
#include "translator/providers/user/interpreters.h"

#include <stdlib.h>
#include <string.h>

#define FLAG "-XX:+DTraceMethodProbes"
#define NAMED_ARGUMENTS 10

/* A site's `data`. */
struct java {
	const char *facts;
	bool is_return;
};

static bool has_flag(const char *words, size_t length)
{
	static const char older[] = "-XX:+ExtendedDTraceProbes";

	return memmem(words, length, FLAG, strlen(FLAG)) ||
	       memmem(words, length, older, strlen(older));
}

/* Without the flag, the probe would never fire. */
static void check_flag(struct resolution *r)
{
	const struct settings *settings = r->unit->settings;
	struct arena *arena = r->unit->arena;
	int64_t pid = point_number(r->point, "java", settings->target_pid);
	AUTO_BUFFER struct buffer words = { 0 };

	if (pid) {
		read_file(procfs_path(arena, procfs_id((pid_t)pid), "cmdline"), &words);
		read_file(procfs_path(arena, procfs_id((pid_t)pid), "environ"), &words);
	} else if (settings->command) {
		buffer_printf(&words, "%s %s", settings->command,
			      getenv("JAVA_TOOL_OPTIONS") ?: "");
	}
	if (!has_flag(buffer_text(&words), words.length))
		diag(r->unit->diag, DIAG_WARNING, r->point->span,
		     "this fires only in a JVM that was started with " FLAG "; to read values, add "
		     "-XX:CompileCommand=exclude,CLASS::METHOD too");
}

/* A type as the source has it, as a regular expression for a signature. */
static const char *type_regex(struct arena *arena, const char *type)
{
	static const char *const plain[] = { "Zboolean", "Bbyte", "Cchar",  "Sshort",
					     "Iint",	 "Jlong", "Ffloat", "Ddouble" };
	size_t length = strlen(type);

	if (ends_with(type, "[]") || ends_with(type, "..."))
		return arena_printf(
			arena, "\\[%s",
			type_regex(arena,
				   arena_strndup(arena, type,
						 length - (type[length - 1] == '.' ? 3 : 2))));
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		if (same_text(type, plain[i] + 1))
			return arena_strndup(arena, plain[i], 1);
	return arena_printf(arena, "L([^;]*[.$])?%s;", glob_as_regex(arena, type, "[^;]"));
}

static const char *signature_regex(struct arena *arena, const char *list)
{
	char *rest = arena_strndup(arena, list, strcspn(list, ")"));
	const char *regex = "^\\(";

	for (const char *type; (type = strsep(&rest, ", "));)
		if (*type)
			regex = arena_printf(arena, "%s%s", regex, type_regex(arena, type));
	return arena_printf(arena, "%s\\)", regex);
}

static struct expr *call(struct unit *u, const struct java *java, enum runtime_row row,
			 int64_t which, struct span span)
{
	return unit_call_runtime(u, span, row, read_argument(u, span, 0),
				 expr_string(u->arena, span, java->facts),
				 expr_number(u->arena, span, which), NULL);
}

static struct expr *part_is(struct resolution *r, const struct java *java, enum stp_java_part part,
			    const char *regex)
{
	return text_matches(r->unit, call(r->unit, java, RUNTIME_java_name, part, r->point->span),
			    regex);
}

static struct expr *is_wanted(struct resolution *r, const struct java *java)
{
	struct unit *u = r->unit;
	struct arena *arena = u->arena;
	struct span span = r->point->span;
	const char *class = point_string(r->point, "class", ""),
		   *method = point_string(r->point, "method", "");
	const char *list = strchr(method, '('), *program = point_string(r->point, "java", NULL);
	const char *name =
		glob_as_regex(arena, arena_strndup(arena, method, strcspn(method, "( ")), ".");
	struct expr *test = part_is(r, java, STP_JAVA_METHOD, arena_printf(arena, "^%s$", name));

	test = joined(u, OP_AND, test,
		      *class == '^' ? unit_call_runtime(u, span, RUNTIME_java_descends,
							read_argument(u, span, 0),
							expr_string(arena, span, java->facts),
							expr_string(arena, span, class + 1), NULL)
				    : part_is(r, java, STP_JAVA_CLASS,
					      arena_printf(arena, "(^|\\.)%s$",
							   glob_as_regex(arena, class, "."))));
	if (list)
		test = joined(
			u, OP_AND, test,
			part_is(r, java, STP_JAVA_SIGNATURE, signature_regex(arena, list + 1)));
	if (program)
		test = joined(u, OP_AND, test,
			      part_is(r, java, STP_JAVA_MAIN,
				      arena_printf(arena, "^([^ ]*[./])?%s( |$)",
						   glob_as_regex(arena, program, "[^ ]"))));
	return test;
}

/* arg1 = $arg1, and so on. */
static struct stmt *name_arguments(struct unit *u, struct span span)
{
	struct stmt *block = stmt_new(u->arena, STMT_BLOCK, span);

	for (int i = 1; i <= NAMED_ARGUMENTS; i++) {
		struct expr *value = provided(u, span, arena_printf(u->arena, "arg%d", i));
		struct expr *variable = expr_new(u->arena, EXPR_VARIABLE, (struct span){ 0 }, NULL);

		variable->text = value->text;
		vec_push(u->arena, &block->body,
			 stmt_of_expr(u->arena, expr_assign(u->arena, variable, value)));
	}
	return block;
}

static void add_method(struct resolution *r, const struct user_target *jvm)
{
	struct unit *u = r->unit;
	struct java *java = arena_new(u->arena, struct java);
	struct resolution aside = resolution_aside(r);

	java->is_return = point_find(r->point, "return");
	const struct marker *marker =
		marker_named(r, jvm, java->is_return ? "method__return" : "method__entry");
	struct dbg_extent function = marker ? dbg_extent_at(jvm->object, marker->address)
					    : (struct dbg_extent){ .is_guessed = true };
	struct dbg_site *code =
		function.is_guessed ? NULL : bare_code(u, jvm->object, "", function.start);

	java->facts = code ? jvm_facts(u, code) : NULL;
	if (!java->facts) {
		resolution_fail(r,
				"%s %s; use a HotSpot like that of OpenJDK 17, built with "
				"--enable-dtrace as Debian's is",
				jvm->object->path,
				code ? "does not describe its structures in a way that spile knows"
				     : "has no markers");
		return;
	}
	struct site *site = add_uprobe(&aside, jvm, code, "");

	if (site)
		site->data = java;
	adopt_sites(r, &aside);
	r->filter = is_wanted(r, java);
	r->prologue = name_arguments(u, r->point->span);
	check_flag(r);
	/* The names of the JDK's own methods are in its shared archive. */
	manifest_add(&u->manifest, "cached",
		     arena_printf(u->arena, "%.*sclasses.jsa",
				  (int)(basename(jvm->object->path) - jvm->object->path),
				  jvm->object->path),
		     NULL);
}

static void resolve_java(struct resolution *r)
{
	if (strchr(point_string(r->point, "method", ""), ':')) {
		point_error(r, "method",
			    "the JVM has no hook at a line; probe the method, or one that the line "
			    "calls");
		return;
	}
	target_list targets = jvm_targets(r);

	if (targets.count)
		add_method(r, targets.items);
}

static struct expr *read_variable(struct unit *u, const struct site *site, const char *name,
				  struct span span)
{
	const struct java *java = site->data;
	int64_t number;

	if (same_text(name, "@call:ppfunc") || same_text(name, "$name"))
		return call(u, java, RUNTIME_java_name, STP_JAVA_METHOD, span);
	if (same_text(name, "$class"))
		return call(u, java, RUNTIME_java_name, STP_JAVA_CLASS, span);
	if (same_text(name, "$parms") || same_text(name, "$vars"))
		return call(u, java, RUNTIME_java_value, STP_JAVA_ALL_ARGUMENTS, span);
	if (java->is_return && same_text(name, "return"))
		return call(u, java, RUNTIME_java_value, STP_JAVA_RESULT, span);
	if (java->is_return && same_text(name, "$return"))
		return expr_binary(u->arena, OP_CONCAT, expr_string(u->arena, span, "return="),
				   read_variable(u, site, "return", span));
	if (starts_with(name, "arg") && parse_integer(name + strlen("arg"), &number) && number > 0)
		return call(u, java, RUNTIME_java_value, number, span);
	return NULL;
}

const struct provider java_provider = {
	.patterns =
		(const char *const[]){ "java(string).class(string).method(string)[.return]",
				       "java(number).class(string).method(string)[.return]", NULL },
	.kind = STP_AT_UPROBE,
	.phase = PHASE_HOT,
	.resolve = resolve_java,
	.read_variable = read_variable,
};
