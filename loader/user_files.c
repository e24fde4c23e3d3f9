/* Opens the programs and libraries that a module probes, checks that they are the builds which it
 * was made for, and hands them to the kernel as descriptors, so that no path is looked up twice. */
#include "common/identity.h"
#include "loader/services.h"
#include "stp_user.h"

#include <fcntl.h>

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
	return control_upload(session->control, "user_files", &file, sizeof(file)) ||
	       complain("cannot pass %s to module %s: %m", path, session->module.name);
}

static bool upload_files(struct session *session, void **state)
{
	uint32_t count = module_entries(&session->module, "file").count;

	(void)state;
	vec_each(entry, &session->module.manifest.entries)
		if (same_text(manifest_field(&entry, 0), "file") &&
		    !upload_file(session, &entry, count))
			return false;
	return true;
}

const struct service user_files_service = {
	.part = "user_files",
	.is_set_up_once = true,
	.open = upload_files,
};
