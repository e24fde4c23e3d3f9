/* Opens the programs and libraries that a module probes, checks that they are the builds which it
 * was made for, and hands them to the kernel as descriptors, so that no path is looked up twice.
 * The module also gets the paths, to follow them to the files that take their place. */
#include "common/base/table.h"
#include "common/elf/identity.h"
#include "loader/services/table.h"
#include "stp_user.h"

#include <fcntl.h>
#include <string.h>

static bool upload_file(struct session *session, const text_list *entry, uint32_t count)
{
	const char *path = manifest_field(entry, 1);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stp_user_file file = { .count = count, .fd = fd };

	if (fd < 0)
		return complain("cannot open %s, which the script probes: %m", path);
	if (!same_text(file_identity(&session->arena, fd), manifest_field(entry, 2)))
		return complain(
			"%s has changed since the script was translated (build-id mismatch), "
			"so its probes would be misplaced; run stap again",
			path);
	return program_upload(&session->program, "user_files", &file, sizeof(file)) ||
	       complain("cannot pass %s to module %s: %m", path, session->program.name);
}

static bool upload_path(struct session *session, uint32_t file, const char *text)
{
	const char *inside = starts_with(text, "/proc/") ? strstr(text, "/root/") : NULL;
	size_t root_length = inside ? inside - text + strlen("/root") : 0;
	AUTO_CLOSE int root = open(arena_printf(&session->arena, "%.*s/", (int)root_length, text),
				   O_RDONLY | O_CLOEXEC);
	struct stp_user_path path = { .file = file, .root = root };
	AUTO_BUFFER struct buffer data = { 0 };

	buffer_add(&data, &path, sizeof(path));
	buffer_add(&data, text + root_length, strlen(text + root_length) + 1);
	return (root >= 0 &&
		program_upload(&session->program, "user_files", data.data, data.length)) ||
	       complain("cannot have module %s follow %s: %m", session->program.name, text);
}

static bool upload_files(struct session *session, void **state)
{
	uint32_t count = program_entries(&session->program, "file").count;
	struct table numbers = { 0 };

	(void)state;
	vec_each(entry, &session->program.manifest.entries) {
		if (!same_text(manifest_field(&entry, 0), "file"))
			continue;
		if (!upload_file(session, &entry, count))
			return false;
		uint32_t number = numbers.entries.count + 1;

		table_put(&session->arena, &numbers, manifest_field(&entry, 1),
			  arena_copy(&session->arena, &number, sizeof(number)));
	}
	vec_each(entry, &session->program.manifest.entries) {
		const uint32_t *number = same_text(manifest_field(&entry, 0), "path")
						 ? table_get(&numbers, manifest_field(&entry, 1))
						 : NULL;

		if (number && !upload_path(session, *number, manifest_field(&entry, 2)))
			return false;
	}
	return true;
}

const struct service user_files_service = {
	.part = "user_files",
	.is_set_up_once = true,
	.open = upload_files,
};
