#include "testsuite/lib/reports.h"

#include "common/files/files.h"

#include <stdlib.h>
#include <sys/stat.h>

#ifdef __SANITIZE_ADDRESS__
static const bool is_sanitized = true;
#else
static const bool is_sanitized = false;
#endif

/* A guest that a step starts for itself cannot keep its reports, so the status is one that no case
 * expects. */
void reports_redirect(const char *step)
{
	if (!is_sanitized)
		return;
	AUTO_FREE char *folder = xasprintf("%s.reports", step);
	AUTO_FREE char *options =
		xasprintf("log_path='%s/report':exitcode=97:print_stacktrace=1", folder);

	/* Some steps run programs as another user. */
	if (!make_folders(folder, 0700) || chmod(folder, 01777) != 0)
		die("cannot make %s: %m", folder);
	setenv("ASAN_OPTIONS", options, 1);
	setenv("UBSAN_OPTIONS", options, 1);
}

void reports_collect(const char *step, struct buffer *faults)
{
	struct arena arena = { 0 };
	text_list paths = { 0 };

	if (is_sanitized)
		list_files(&arena, arena_printf(&arena, "%s.reports", step), "", &paths);
	vec_each(path, &paths) {
		buffer_add_text(faults, "a sanitizer reported:\n");
		read_file(path, faults);
	}
	arena_free(&arena);
}
