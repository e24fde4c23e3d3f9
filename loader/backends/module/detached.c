/* Modules that go on with no loader.  They are found by their parameters in sysfs. */
#include "common/files/files.h"
#include "loader/backends/module/module.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MODULES "/sys/module/"

bool module_detach(struct program *program, const struct buffer *note)
{
	const struct module *module = module_of(program);

	return control_upload(module->control, STP_NOTE, note->data, note->length) &&
	       ioctl(module->file, STP_IOCTL_DETACH, 0) == 0;
}

/* The kernel's name for a module that may be given as its file. */
static const char *name_from(struct arena *arena, const char *word)
{
	char *name = arena_strdup(arena, basename(word));

	if (ends_with(name, ".ko"))
		name[strlen(name) - strlen(".ko")] = '\0';
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

/* 'Y', 'N', or 0 if the module has no such parameter. */
static char parameter_of(const char *name, const char *parameter)
{
	AUTO_FREE char *path = xasprintf(MODULES "%s/parameters/%s", name, parameter);
	AUTO_BUFFER struct buffer value = { 0 };

	read_file(path, &value);
	return buffer_text(&value)[0];
}

static text_list modules_where(struct arena *arena, const char *parameter)
{
	text_list names = { 0 };
	glob_t found;

	if (glob(arena_printf(arena, MODULES "*/parameters/%s", parameter), 0, NULL, &found) != 0)
		return names;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *start = found.gl_pathv[i] + strlen(MODULES);
		const char *name = arena_strndup(arena, start, strcspn(start, "/"));

		if (parameter_of(name, parameter) == 'Y')
			vec_push(arena, &names, name);
	}
	globfree(&found);
	return names;
}

static bool explain_refusal(struct arena *arena, const char *name, int error)
{
	if (error == EPERM || geteuid() != 0)
		return complain("only root may control module %s; use sudo", name);
	if (error == EPROTONOSUPPORT)
		return complain("module %s speaks a protocol that this staprun does not; upgrade "
				"staprun",
				name);
	if (parameter_of(name, STP_ORPHAN_PARAMETER) == 'Y')
		return complain("the run of module %s ended when its loader was killed; remove it "
				"with staprun -d %s",
				name, name);
	if (error == EBUSY)
		return complain("module %s has a loader already; detach that one with SIGQUIT "
				"(Ctrl-\\), or end the run with SIGINT",
				name);
	if (error != ENOENT)
		return complain("cannot attach to module %s: %s", name, strerror(error));
	text_list others = modules_where(arena, STP_DETACHED_PARAMETER);

	return complain("no module of spile's called %s is loaded; %s%s", name,
			others.count ? "these are detached: " : "none is detached",
			text_list_join(arena, &others, ", "));
}

static bool reach(struct program *program)
{
	struct module *module = module_of(program);

	module->control = control_open(program->name);
	if (module->control)
		module->file = control_rejoin(module->control, &module->layout);
	return module->file >= 0 || explain_refusal(program->arena, program->name, errno);
}

bool module_rejoin(struct program *program)
{
	const struct module *module = module_new(program);
	AUTO_BUFFER struct buffer note = { 0 };

	program->path = program->name = name_from(program->arena, program->path);
	if (!reach(program))
		return false;
	module_publish_layout(program);
	if (!control_recall(module->control, &note))
		return complain("cannot read the manifest of module %s: %m", program->name);
	const char *text = buffer_text(&note);
	const char *fault = program_set_manifest(program, text, strlen(text));

	return !fault || complain("cannot attach to module %s: %s", program->name, fault);
}

bool module_resume(struct program *program, struct stp_exchange *tails)
{
	return ioctl(module_of(program)->file, STP_IOCTL_RESUME, tails) == 0;
}

/* The end probes run, since a script may have changes of its own to undo. */
static bool remove_one(struct arena *arena, const char *name)
{
	struct program program = { .arena = arena, .path = name, .name = name };
	bool is_free = parameter_of(name, STP_ORPHAN_PARAMETER) == 'Y';

	module_new(&program);
	if (!is_free && reach(&program))
		is_free = module_finish(&program) ||
			  complain("cannot end the run of module %s: %m", name);
	module_close(&program);
	return is_free && module_unload(&program);
}

bool module_remove(const char *pattern)
{
	static const char *const states[] = { STP_DETACHED_PARAMETER, STP_ORPHAN_PARAMETER };
	struct arena arena = { 0 };
	bool is_pattern = strpbrk(pattern, "*?[") != NULL;
	bool removed = is_pattern || remove_one(&arena, name_from(&arena, pattern));

	if (is_pattern && geteuid() != 0)
		removed = complain("only root may remove modules; use sudo");
	for (size_t i = 0; is_pattern && i < ARRAY_SIZE(states); i++) {
		text_list names = modules_where(&arena, states[i]);

		vec_each(name, &names)
			if (fnmatch(pattern, name, 0) == 0)
				removed &= remove_one(&arena, name);
	}
	arena_free(&arena);
	return removed;
}
