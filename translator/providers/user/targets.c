/* Finds the files that process() and library() name. */
#include "common/formats/manifest.h"
#include "common/locate/linker.h"
#include "common/locate/locate.h"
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

/* Has the module follow `path`, which is as the process that has the file at `found` sees it. */
static void follow_path(struct unit *u, const struct dbg_object *object, const char *found,
			const char *path)
{
	size_t prefix =
		starts_with(found, "/proc/") ? strspn(found + strlen("/proc/"), "0123456789") : 0;

	if (starts_with(path, "/proc/"))
		return;
	if (prefix)
		path = arena_printf(u->arena, "/proc/%.*s/root%s", (int)prefix,
				    found + strlen("/proc/"), path);
	else if (path[0] != '/')
		path = arena_printf(u->arena, "%s/%s",
				    locate_one(u->arena, LOCATE_REAL, ".", 0) ?: "", path);
	const char *key = arena_printf(u->arena, "%s\n%s", object->path, path);

	if (table_get(&u->followed, key))
		return;
	table_put(u->arena, &u->followed, key, u);
	manifest_add(&u->manifest, "path", object->path, path, NULL);
}

static struct dbg_object *add_target(struct resolution *r, const char *path,
				     struct user_target target, target_list *targets)
{
	const char *why = NULL;

	target.object = dbg_user_object(dbg_of(r->unit), path, &why);
	if (!target.object) {
		resolution_fail(r, "%s", why);
		return NULL;
	}
	follow_path(r->unit, target.object, path, path);
	if (target.asked)
		follow_path(r->unit, target.object, path, target.asked);
	vec_each(known, targets)
		if (known.object == target.object && known.program == target.program)
			return target.object;
	vec_push(r->unit->arena, targets, target);
	return target.object;
}

/* For a question about libraries.  The command matters for its programs and its LD_ settings. */
static const char *with_command(struct resolution *r, const char *program)
{
	const char *command = r->unit->settings->command;

	return command && (!*program || strstr(command, "LD_"))
		       ? arena_printf(r->unit->arena, "%s\n%s", program, command)
		       : program;
}

static text_list libraries_of(struct resolution *r, const struct user_target *program)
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

/* The shortest that a linker writes has 16 digits. */
static bool is_build_id(const char *name)
{
	size_t length = strspn(name, "0123456789abcdefABCDEF");

	return length >= 16 && length % 2 == 0 && !name[length];
}

/* The target's own files come first. */
static text_list files_of_build(struct resolution *r, const char *id)
{
	const struct settings *settings = r->unit->settings;
	struct arena *arena = r->unit->arena;
	const char *command =
		settings->command ? locate_one(arena, LOCATE_COMMAND, settings->command, 0) : NULL;
	text_list near = { 0 }, found = { 0 };

	if (command) {
		near = locate_all(arena, LOCATE_LIBRARIES, with_command(r, ""), 0);
		vec_push(arena, &near, locate_one(arena, LOCATE_PROGRAMS, command, 0) ?: command);
	}
	vec_each(path, &near) {
		const char *stamp = locate_one(arena, LOCATE_STAMP, path, 0);

		if (stamp && !strncasecmp(stamp, id, strlen(id)) && stamp[strlen(id)] == '-')
			vec_push(arena, &found, path);
	}
	resolution_fail(r,
			"no file of a running process, of the target, or in the usual folders has "
			"the build id %s; give its path",
			id);
	return found.count ? found : locate_all(arena, LOCATE_BUILD_ID, id, settings->target_pid);
}

target_list point_programs(struct resolution *r)
{
	const struct expr *given = point_find(r->point, "process")->argument;

	if (given && given->kind == EXPR_NUMBER &&
	    (given->number <= 0 || given->number > INT32_MAX)) {
		resolution_fail(r, "%" PRId64 " is not a process id", given->number);
		return (target_list){ 0 };
	}
	return targets_named(r, point_string(r->point, "process", NULL),
			     point_number(r->point, "process", 0));
}

target_list targets_named(struct resolution *r, const char *name, int64_t pid)
{
	const struct settings *settings = r->unit->settings;
	target_list targets = { 0 };

	if (pid || (!name && settings->target_pid))
		name = program_of(r, pid ? pid : settings->target_pid);
	else if (!name && settings->command)
		name = program_to_run(r, settings->command);
	else if (!name)
		resolution_fail(r,
				"it names no program; write process(\"PATH\"), or give -c or -x");
	if (!name)
		return targets;
	resolution_fail(r, "no file matches '%s'", name);
	struct arena *arena = r->unit->arena;
	int64_t viewer = starts_with(name, "/proc/") ? 0 : settings->target_pid;
	text_list paths = libraries_of_target(r, name);
	bool are_libraries = paths.count;

	if (!are_libraries)
		paths = is_build_id(name) ? files_of_build(r, name)
					  : locate_all(arena, LOCATE_PROGRAMS, name, viewer);
	vec_each(path, &paths) {
		const char *asked = path;

		/* A path through /proc has lost its links.  A script's name is of another file. */
		if (starts_with(path, "/proc/") && name[0] == '/' && !starts_with(name, "/proc/") &&
		    !strpbrk(name, "*?[") &&
		    same_text(locate_one(arena, LOCATE_FILES, name, viewer), path))
			asked = name;
		else if (are_libraries || starts_with(path, "/proc/"))
			asked = locate_one(arena, LOCATE_OWN_NAME, path, 0);
		add_target(r, path, (struct user_target){ .pid = pid, .asked = asked }, &targets);
	}
	return targets;
}

/* $ORIGIN is the program's real folder, so a library that comes with it moves when a link to the
 * program does.  The module takes "PROGRAM/.." for that folder. */
static const char *by_way_of(struct arena *arena, const struct user_target *program,
			     const char *library)
{
	const char *real = locate_one(arena, LOCATE_OWN_NAME, program->object->path, 0);
	const char *path = program->asked;

	if (!real || !path || same_text(real, path))
		return NULL;
	char *folder = arena_strdup(arena, real), *slash;

	for (int up = 0; up < 2 && (slash = strrchr(folder, '/')) && slash > folder; up++) {
		*slash = '\0';
		path = arena_printf(arena, "%s/..", path);
		if (starts_with(library, folder) && library[slash - folder] == '/')
			return arena_printf(arena, "%s%s", path, library + (slash - folder));
	}
	return NULL;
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
	if (is_build_id(glob))
		paths = files_of_build(r, glob);
	else if (!paths.count && strchr(glob, '/'))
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
	vec_each(path, &paths) {
		target.asked = locate_one(arena, LOCATE_OWN_NAME, path, 0);
		const struct dbg_object *object = add_target(r, path, target, &targets);
		const char *beside =
			object ? by_way_of(arena, program, target.asked ?: path) : NULL;

		if (beside)
			follow_path(r->unit, object, path, beside);
	}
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
