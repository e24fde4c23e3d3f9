#include "loader/detach.h"

#include "common/files.h"
#include "common/module_image.h"
#include "loader/report.h"
#include "loader/services.h"
#include "loader/stream.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MODULES "/sys/module/"

static void add_manifest(const struct session *session, struct buffer *note)
{
	size_t size = 0;
	const char *text = module_image_section(&session->module.image, MANIFEST_SECTION, &size);

	if (session->note)
		buffer_add(note, session->note,
			   (strstr(session->note, "\nloader ") ?: session->note) - session->note);
	else
		buffer_add(note, text, strnlen(text, size));
	if (!ends_with(buffer_text(note), "\n"))
		buffer_add_char(note, '\n');
}

bool detach_leave(struct session *session)
{
	AUTO_BUFFER struct buffer note = { 0 };

	add_manifest(session, &note);
	manifest_add(&note, "loader", "records",
		     arena_printf(&session->arena, "%llu", (u64)session->delivered),
		     arena_printf(&session->arena, "%llu", session->status.overwritten), NULL);
	services_leave(session, &note);
	session->was_detached = true;
	session->detached = control_upload(session->control, STP_NOTE, note.data, note.length) &&
			    ioctl(session->file, STP_IOCTL_DETACH, 0) == 0;
	return session->detached ||
	       complain("cannot detach from module %s: %m", session->module.name);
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

static bool reach(struct session *session, const char *name)
{
	session->module = (struct module){ .arena = &session->arena, .path = name, .name = name };
	session->control = control_open(name);
	if (session->control)
		session->file = control_rejoin(session->control, &session->layout);
	session->detached = session->was_detached = session->file >= 0;
	return session->detached || explain_refusal(&session->arena, name, errno);
}

static uint64_t number_in(const text_list *entry, uint32_t index)
{
	int64_t number;

	return parse_integer(manifest_field(entry, index), &number) ? number : 0;
}

bool detach_rejoin(struct session *session)
{
	const char *name = name_from(&session->arena, session->options->module_path);
	AUTO_BUFFER struct buffer note = { 0 };

	if (!reach(session, name))
		return false;
	if (!control_recall(session->control, &note))
		return complain("cannot read the manifest of module %s: %m", name);
	session->note = arena_strdup(&session->arena, buffer_text(&note));
	const char *fault = manifest_parse(&session->arena, session->note, strlen(session->note),
					   &session->module.manifest);

	if (fault)
		return complain("cannot attach to module %s: %s", name, fault);
	vec_each(entry, &session->module.manifest.entries) {
		if (!same_text(manifest_field(&entry, 0), "loader") ||
		    !same_text(manifest_field(&entry, 1), "records"))
			continue;
		session->delivered = number_in(&entry, 2);
		session->status.overwritten = number_in(&entry, 3);
	}
	return true;
}

bool detach_resume(struct session *session)
{
	size_t size = sizeof(struct stp_exchange) + session->layout.cpu_limit * sizeof(u64);
	struct stp_exchange *tails = arena_alloc(&session->arena, size);
	uint64_t known = session->status.overwritten;

	if (ioctl(session->file, STP_IOCTL_RESUME, tails) != 0)
		return complain("cannot attach to module %s: %m", session->module.name);
	session->detached = false;
	if (control_status(session->control, &session->status))
		report_absence(session, session->status.overwritten - known);
	session->stream = stream_open(session, tails);
	return session->stream != NULL;
}

void detach_announce(const struct session *session)
{
	const char *name = session->module.name;

	fprintf(stderr, "Module %s goes on alone. To attach to it, type \"staprun -A %s\"\n", name,
		name);
	if (session->options->mode == SESSION_LOAD)
		puts(name);
}

/* The end probes run, since a script may have changes of its own to undo. */
static bool delete_one(const char *name)
{
	const struct session_options options = { 0 };
	struct session session = { .options = &options, .file = -1 };
	bool is_free = parameter_of(name, STP_ORPHAN_PARAMETER) == 'Y';

	session.module.name = name;
	if (!is_free && reach(&session, name)) {
		is_free = ioctl(session.file, STP_IOCTL_FINISH, 0) == 0 ||
			  complain("cannot end the run of module %s: %m", name);
		close(session.file);
	}
	control_close(session.control);
	bool deleted = is_free && module_unload(&session.module);

	arena_free(&session.arena);
	return deleted;
}

bool detach_delete(const char *pattern)
{
	static const char *const states[] = { STP_DETACHED_PARAMETER, STP_ORPHAN_PARAMETER };
	struct arena arena = { 0 };
	bool is_pattern = strpbrk(pattern, "*?[") != NULL;
	bool deleted = is_pattern || delete_one(name_from(&arena, pattern));

	if (is_pattern && geteuid() != 0)
		deleted = complain("only root may remove modules; use sudo");
	for (size_t i = 0; is_pattern && i < ARRAY_SIZE(states); i++) {
		text_list names = modules_where(&arena, states[i]);

		vec_each(name, &names)
			if (fnmatch(pattern, name, 0) == 0)
				deleted &= delete_one(name);
	}
	arena_free(&arena);
	return deleted;
}
