/* Finds the files that process() and library() name. */
#include "common/linker.h"
#include "common/locate.h"
#include "translator/providers/user/user.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

static const char *program_of(struct resolution *r, int64_t pid)
{
	const char *path = locate_one(r->unit->arena, LOCATE_PROCESS, "", pid);

	if (!path)
		resolution_fail(r, "cannot find the program of process %" PRId64 ": %m", pid);
	return path;
}

static const char *program_to_run(struct resolution *r, const char *command)
{
	const char *name = locate_one(r->unit->arena, LOCATE_COMMAND, command, 0);

	if (!name)
		resolution_fail(r, "the command of -c has shell syntax, so it is not clear which "
				   "program is meant; name it, as in process(\"PATH\")");
	return name;
}

const char *find_library(struct arena *arena, const char *name)
{
	return locate_one(arena, LOCATE_LIBRARY, name, 0);
}

static void add_target(struct resolution *r, const char *path, struct user_target target,
		       target_list *targets)
{
	const char *why = NULL;

	target.object = dbg_user_object(dbg_of(r->unit), path, &why);
	if (!target.object) {
		resolution_fail(r, "%s", why);
		return;
	}
	vec_each(known, targets)
		if (known.object == target.object && known.program == target.program)
			return;
	vec_push(r->unit->arena, targets, target);
}

/* For a question about libraries.  The command matters for its programs and its LD_ settings. */
static const char *with_command(struct resolution *r, const char *program)
{
	const char *command = r->unit->settings->command;

	return command && (!*program || strstr(command, "LD_"))
		       ? arena_printf(r->unit->arena, "%s\n%s", program, command)
		       : program;
}

text_list libraries_of(struct resolution *r, const struct user_target *program)
{
	const struct settings *settings = r->unit->settings;
	int64_t pid = program->pid ?: settings->target_pid;

	if (!pid && !settings->command && settings->meets_running_processes)
		pid = LOCATE_ANY_PROCESS;
	return locate_all(r->unit->arena, LOCATE_LIBRARIES, with_command(r, program->object->path),
			  pid);
}

static bool name_matches(struct arena *arena, const char *glob, const char *name)
{
	const char *tail = glob[0] == '/' ? glob : arena_printf(arena, "*/%s", glob);

	return name &&
	       (!fnmatch(tail, name, 0) || !fnmatch(arena_printf(arena, "%s.so*", tail), name, 0));
}

/* Those of `known` that match by any of their names.  The names are added to `names`. */
static text_list matching_libraries(struct arena *arena, const text_list *known, const char *glob,
				    text_list *names)
{
	text_list paths = { 0 };

	vec_each(path, known) {
		const char *name = locate_one(arena, LOCATE_OWN_NAME, path, 0) ?: path;

		vec_push(arena, names, basename(name));
		if (name_matches(arena, glob, name) || name_matches(arena, glob, path) ||
		    name_matches(arena, glob, locate_one(arena, LOCATE_REAL, path, 0)) ||
		    (linker_is_musl(name) && name_matches(arena, glob, "/libc.so")))
			vec_push(arena, &paths, path);
	}
	return paths;
}

/* A bare name that is no program's may be that of a library of the target. */
static text_list libraries_of_target(struct resolution *r, const char *name)
{
	const struct settings *settings = r->unit->settings;
	struct arena *arena = r->unit->arena;

	if (strpbrk(name, "/*?[") || (!settings->command && !settings->target_pid) ||
	    locate_one(arena, LOCATE_IN_PATH, name, 0))
		return (text_list){ 0 };
	text_list known =
		locate_all(arena, LOCATE_LIBRARIES, with_command(r, ""), settings->target_pid);

	return matching_libraries(arena, &known, name, &(text_list){ 0 });
}

target_list point_programs(struct resolution *r)
{
	const struct settings *settings = r->unit->settings;
	const struct expr *given = point_find(r->point, "process")->argument;
	const char *name = point_string(r->point, "process", NULL);
	int64_t pid = point_number(r->point, "process", 0);
	target_list targets = { 0 };

	if (given && !name && (pid <= 0 || pid > INT32_MAX))
		resolution_fail(r, "%" PRId64 " is not a process id", pid);
	else if (pid || (!name && settings->target_pid))
		name = program_of(r, pid ? pid : settings->target_pid);
	else if (!name && settings->command)
		name = program_to_run(r, settings->command);
	else if (!name)
		resolution_fail(r,
				"it names no program; write process(\"PATH\"), or give -c or -x");
	if (!name)
		return targets;
	resolution_fail(r, "no file matches '%s'", name);
	text_list paths = libraries_of_target(r, name);

	if (!paths.count)
		paths = locate_all(r->unit->arena, LOCATE_PROGRAMS, name,
				   starts_with(name, "/proc/") ? 0 : settings->target_pid);
	vec_each(path, &paths)
		add_target(r, path, (struct user_target){ .pid = pid }, &targets);
	return targets;
}

target_list target_libraries(struct resolution *r, const struct user_target *program,
			     const char *glob)
{
	struct arena *arena = r->unit->arena;
	struct user_target target = { .program = program->object, .pid = program->pid };
	text_list known = libraries_of(r, program);
	int64_t pid = program->pid ?: r->unit->settings->target_pid;
	text_list names = { 0 }, paths = matching_libraries(arena, &known, glob, &names);
	target_list targets = { 0 };

	/* One that the program has no need of may yet come by dlopen(). */
	if (!paths.count && strchr(glob, '/'))
		paths = locate_all(arena, LOCATE_FILES, glob, pid);
	else if (!paths.count)
		paths = locate_all(
			arena, LOCATE_LIBRARY,
			arena_printf(arena, "%s\n%s", glob, with_command(r, program->object->path)),
			pid);
	if (!paths.count)
		resolution_fail(r, "%s uses no library '%s'%s", program->object->path, glob,
				*did_you_mean(arena, glob, &names)
					? did_you_mean(arena, glob, &names)
					: "; for one that it loads with dlopen(), give the path");
	vec_each(path, &paths)
		add_target(r, path, target, &targets);
	return targets;
}

target_list point_targets(struct resolution *r)
{
	const char *library = point_string(r->point, "library", NULL);
	target_list programs =
		kernel_has(r, "CONFIG_UPROBES") ? point_programs(r) : (target_list){ 0 };
	target_list targets = { 0 };

	if (!library)
		return programs;
	vec_each(program, &programs) {
		target_list libraries = target_libraries(r, &program, library);

		vec_each(target, &libraries)
			vec_push(r->unit->arena, &targets, target);
	}
	return targets;
}
