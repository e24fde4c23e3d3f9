#include "loader/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MOST_HELD ((size_t)256 << 20) /* while stalled */
#define PATIENCE_SECONDS 5.0	      /* with a stalled reader, once the module is unloaded */

static char *next_name(struct output *output)
{
	const struct output_options *options = &output->options;
	time_t now = time(NULL);
	char path[PATH_MAX];
	struct tm local;
	bool dated = strchr(options->path, '%') && localtime_r(&now, &local) &&
		     strftime(path, sizeof(path), options->path, &local);

	if (!options->file_size)
		return xstrdup(dated ? path : options->path);
	return xasprintf("%s.%llu", dated ? path : options->path, (u64)output->serial);
}

static void keep_name(struct output *output)
{
	char **oldest = &output->kept[output->serial % output->options.file_count];

	if (*oldest)
		unlink(*oldest);
	free(*oldest);
	*oldest = xstrdup(output->name);
}

static bool open_file(struct output *output)
{
	bool again = output->serial && !output->options.file_size;

	free(output->name);
	output->name = next_name(output);
	output->fd = open(output->name,
			  O_WRONLY | O_CREAT | O_CLOEXEC | (again ? O_APPEND : O_TRUNC), 0666);
	if (output->fd < 0)
		return complain("cannot open %s for the output: %m", output->name);
	if (output->kept)
		keep_name(output);
	output->serial++;
	output->written = 0;
	return true;
}

bool output_open(struct output *output, const struct output_options *options,
		 struct session *session)
{
	*output = (struct output){ .options = *options,
				   .session = session,
				   .fd = options->standard_fd ?: STDOUT_FILENO };
	if (!options->path) {
		output->name = xstrdup("standard output");
		return true;
	}
	if (options->file_count)
		output->kept = xcalloc(options->file_count, sizeof(char *));
	if (open_file(output))
		return true;
	free(output->kept);
	free(output->name);
	return false;
}

static void break_down(struct output *output)
{
	output->broken = true;
	session_fail(output->session);
}

static void close_file(struct output *output)
{
	if (output->fd >= 0 && close(output->fd) != 0 && !output->broken) {
		complain("cannot write to %s: %m", output->name);
		break_down(output);
	}
	output->fd = -1;
}

static void next_file(struct output *output)
{
	if (!output->options.path || output->broken)
		return;
	close_file(output);
	if (!open_file(output))
		break_down(output);
}

/* Returns how much of the text belongs in the current file, having moved to the next if none
 * does.  Lines stay whole, unless one is longer than a file. */
static size_t fit_in_file(struct output *output, const char *text, size_t length)
{
	while (output->options.file_size && !output->broken) {
		uint64_t room = output->options.file_size - output->written;

		if (length <= room)
			break;
		const char *end = memrchr(text, '\n', room);

		if (end || !output->written)
			return end ? (size_t)(end + 1 - text) : room;
		next_file(output);
	}
	return length;
}

/* Returns how much was written, which is less than all only if the output stalls or breaks. */
static size_t write_text(struct output *output, const char *text, size_t length)
{
	size_t done = 0;

	while (done < length && !output->stalled) {
		size_t piece = fit_in_file(output, text + done, length - done);

		if (output->broken)
			break;
		ssize_t count = write(output->fd, text + done, piece);

		if (count >= 0) {
			done += count;
			output->written += count;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = output->fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			complain("cannot write to %s: %m; ending the run", output->name);
			break_down(output);
		}
		output->stalled = count != (ssize_t)piece && output->session->interruptions;
	}
	return done;
}

static void flush(struct output *output, size_t length)
{
	struct buffer *pending = &output->pending;
	size_t done = write_text(output, pending->data, length);
	size_t most = output->broken ? 0 : MOST_HELD;

	if (done)
		output->is_in_line = pending->data[done - 1] != '\n';
	pending->length -= done;
	if (done)
		memmove(pending->data, pending->data + done, pending->length);
	if (pending->length > most && (output->broken || output->stalled)) {
		output->lost += pending->length - most;
		pending->length = most;
	}
}

static void take_switch_signal(struct output *output)
{
	if (output->session->switch_wanted && output->pending.length) {
		output->session->switch_wanted = false;
		next_file(output);
	}
}

void output_flush(struct output *output)
{
	take_switch_signal(output);
	flush(output, output->pending.length);
}

void output_flush_lines(struct output *output)
{
	const struct buffer *pending = &output->pending;
	const char *end = output->stalled ? NULL : memrchr(pending->data, '\n', pending->length);

	take_switch_signal(output);
	flush(output, end ? (size_t)(end + 1 - pending->data) : pending->length);
}

void output_add_line(struct output *output, const char *text)
{
	output_flush(output);
	buffer_printf(&output->pending, "%s%s\n", output->is_in_line ? "\n" : "", text);
	output_flush(output);
}

void output_switch(struct output *output)
{
	output_flush(output);
	next_file(output);
}

static void write_held_text(struct output *output)
{
	const struct buffer *pending = &output->pending;
	double progress_at = seconds_now();
	size_t done = 0;

	while (done < pending->length && !output->broken && output->session->interruptions < 2 &&
	       seconds_now() - progress_at < PATIENCE_SECONDS) {
		output->stalled = false;
		size_t count = write_text(output, pending->data + done, pending->length - done);

		if (count)
			progress_at = seconds_now();
		done += count;
	}
	output->lost += pending->length - done;
}

bool output_close(struct output *output)
{
	write_held_text(output);
	if (output->options.path)
		close_file(output);
	if (output->lost && !output->broken)
		complain("%llu bytes of output were not written, since nothing was reading %s",
			 (u64)output->lost, output->name);
	for (uint32_t i = 0; output->kept && i < output->options.file_count; i++)
		free(output->kept[i]);
	free(output->kept);
	free(output->name);
	buffer_free(&output->pending);
	return !output->lost && !output->broken;
}
