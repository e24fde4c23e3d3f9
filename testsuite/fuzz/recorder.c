/* Whatever events a module declares and writes, stap-record's writers take or refuse them. */
#include "commands/record/recorder.h"
#include "common/files/files.h"
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/fuzz/mock_module.h"

#include <stdlib.h>

#define LEAST_SIZE (16 << 10)

enum option {
	PERFETTO = 1,
	ROTATE = 2,
	SNAPSHOT = 4,
	LTTNG = 8,
	ONE_TRIGGER = 16,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char folder[] = "/dev/shm/spile-fuzz-XXXXXX";
	struct mock_input input;
	struct recorder recorder;

	if (!mock_input_read(&input, data, size))
		return 0;
	if (!mkdtemp(folder))
		die("cannot make %s: %m", folder);

	struct recorder_options options = {
		.folder = folder,
		.shown_folder = folder,
		.as_perfetto = input.options & PERFETTO,
		.file_size = input.options & ROTATE ? LEAST_SIZE : 0,
		.file_count = input.options & ROTATE ? 2 : 0,
		.snapshot_size = input.options & SNAPSHOT ? LEAST_SIZE : 0,
		.most_triggers = input.options & ONE_TRIGGER ? 1 : 0,
	};

	mock_run(&input, input.options & LTTNG ? "option events lttng" : "option events spile",
		 recorder_init(&recorder, &options));
	remove_tree(folder);
	return 0;
}
