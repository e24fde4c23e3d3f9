#include "loader/program/program.h"

#include "common/target/cpu.h"

#include <sys/utsname.h>

#include <string.h>

const char *program_set_manifest(struct program *program, const char *text, size_t size)
{
	program->manifest_text = arena_strndup(program->arena, text, strnlen(text, size));
	return manifest_parse(program->arena, text, size, &program->manifest);
}

text_list program_entries(const struct program *program, const char *kind)
{
	text_list found = { 0 };

	vec_each(entry, &program->manifest.entries) {
		if (same_text(manifest_field(&entry, 0), kind))
			vec_push(program->arena, &found, manifest_field(&entry, 1));
	}
	return found;
}

const char *program_option(const struct program *program, const char *name)
{
	vec_each(entry, &program->manifest.entries) {
		if (same_text(manifest_field(&entry, 0), "option") &&
		    same_text(manifest_field(&entry, 1), name))
			return manifest_field(&entry, 2);
	}
	return NULL;
}

bool program_suits_kernel(const struct program *program, const char *release)
{
	const char *build_id = "", *machine = own_cpu()->machine;
	struct utsname system;

	uname(&system);
	vec_each(entry, &program->manifest.entries) {
		if (same_text(manifest_field(&entry, 0), "kernel")) {
			release = manifest_field(&entry, 1);
			build_id = manifest_field(&entry, 2);
			machine = manifest_machine(&entry);
		}
	}
	if (!same_text(machine, own_cpu()->machine))
		return complain("%s was built for %s, and this machine is %s; build it again with "
				"stap -r %s",
				program->path, machine, own_cpu()->machine, system.release);
	if (!same_text(release, system.release))
		return complain(
			"%s was built for kernel %s, but %s is running; build it again with "
			"stap -r %s, or run it in a guest with stap --vm",
			program->path, release, system.release, system.release);
	if (!*build_id)
		return true;
	const char *running = kernel_running_build_id(program->arena);

	if (!*running)
		return complain("cannot tell whether %s was built for this very kernel, as "
				"/sys/kernel/notes shows no build id; mount -t sysfs sysfs /sys",
				program->path);
	if (!same_text(running, build_id))
		return complain("%s was built for another build of kernel %s (build id %s, but %s "
				"is running); reboot if the kernel was updated, or build it "
				"again from the running kernel's own files",
				program->path, release, build_id, running);
	return true;
}

bool program_failed_to(struct program *program, const char *step)
{
	program->failed_step = step;
	return false;
}

bool program_upload(struct program *program, const char *part, const void *data, size_t size)
{
	return program->backend->upload(program, part, data, size);
}

bool program_status(struct program *program, struct stp_status *status)
{
	return program->backend->status(program, status);
}
