#include "commands/record/writer.h"
#include "common/files/files.h"
#include "common/files/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static char *path_of(const struct series *series, uint32_t number)
{
	return xasprintf("%s%u%s", series->prefix, number, series->suffix);
}

static void fail(struct series *series, const char *action)
{
	int error = errno;
	bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
	AUTO_FREE char *path = path_of(series, series->number);

	errno = error;
	if (!series->writer->failed)
		complain("cannot %s %s: %m; the trace ends here, and still opens%s", action, path,
			 is_full ? ". Make room, or bound its size with --rotate SIZE,FILES" : "");
	series->writer->failed = true;
}

static void start_file(struct series *series)
{
	AUTO_FREE char *path = path_of(series, series->number);

	series->size = 0;
	if (series->writer->failed)
		return;
	series->fd = private_open(path, O_WRONLY | O_EXCL);
	if (series->fd < 0)
		fail(series, "create");
}

static void end_file(struct series *series)
{
	if (series->fd >= 0 && close(series->fd) != 0)
		fail(series, "write to");
	series->fd = -1;
}

void series_open(struct series *series, struct writer *writer, const struct writer_options *options,
		 char *prefix, const char *suffix)
{
	*series =
		(struct series){ .writer = writer, .options = options, .suffix = suffix, .fd = -1 };
	series->prefix = prefix;
	start_file(series);
}

void series_append(struct series *series, const void *data, size_t length, uint64_t events)
{
	if (series->writer->failed || !length)
		return;
	if (!write_fully(series->fd, data, length)) {
		fail(series, "write to");
		if (ftruncate(series->fd, (off_t)series->size) != 0)
			complain("cannot cut off the unfinished end of that file: %m");
		return;
	}
	series->size += length;
	series->writer->bytes += length;
	series->writer->events += events;
}

void series_next(struct series *series)
{
	uint32_t kept = series->options->file_count;

	end_file(series);
	series->number++;
	if (kept && series->number >= kept && !series->writer->failed) {
		AUTO_FREE char *oldest = path_of(series, series->number - kept);

		series->writer->files_removed += unlink(oldest) == 0;
	}
	start_file(series);
}

void series_close(struct series *series)
{
	end_file(series);
	free(series->prefix);
}
