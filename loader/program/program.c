#include "loader/program/program.h"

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
