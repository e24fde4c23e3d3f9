#include "loader/output/output.h"

#include "common/files/files.h"
#include "common/files/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_HELD ((size_t)256 << 20) /* while stalled */
#define PATIENCE_SECONDS 5.0	      /* with a stalled reader, once the module is unloaded */

/* A number too long for rotation_open() may be taken. */
static bool claim_next_name(struct output *output)
{
	AUTO_FREE char *path = dated_path(output->options.path);
	bool is_numbered = output->options.file_size;
	char *name = xstrdup(path);

	for (; is_numbered; output->serial++) {
		free(name);
		name = xasprintf("%s.%llu", path, (u64)output->serial);
		if (!file_exists(name))
			break;
	}
	bool is_claimed = same_text(name, output->name);

	free(output->name);
	output->name = name;
	if (is_claimed)
		return true;
	close_indirect(&output->claim);
	return claim_output(name, &output->claim);
}

static bool cannot_open(const struct output *output)
{
	return complain("cannot open %s for the output: %m%s", output->name,
			errno == EPERM ? "; choose a file that can be made private, or redirect "
					 "the standard output"
				       : "");
}

static bool open_file(struct output *output, int how)
{
	output->fd = private_open(output->name, O_WRONLY | how);
	if (output->fd < 0)
		return cannot_open(output);
	rotation_keep(&output->rotation, output->serial++, output->name);
	output->written = 0;
	return true;
}

static bool prepare_file(struct output *output)
{
	const struct output_options *options = &output->options;
	struct stat status;

	if (options->file_size) {
		if (!claim_output(options->path, &output->series_claim))
			return false;
		rotation_open(&output->rotation, options->path, options->file_count);
		output->serial = output->rotation.first;
	}
	if (!claim_next_name(output))
		return false;

	/* A pipe waits for its reader here, before anything is armed. */
	output->has_begun = stat(output->name, &status) == 0 && !S_ISREG(status.st_mode);
	if (output->has_begun)
		return open_file(output, O_TRUNC);
	return private_can_open(output->name) || cannot_open(output);
}

static void release(struct output *output)
{
	close_indirect(&output->claim);
	close_indirect(&output->series_claim);
	rotation_close(&output->rotation);
	free(output->name);
}

bool output_open(struct output *output, const struct output_options *options,
		 struct session *session)
{
	*output = (struct output){ .options = *options,
				   .session = session,
				   .fd = -1,
				   .claim = -1,
				   .series_claim = -1,
				   .begin_lock = PTHREAD_MUTEX_INITIALIZER };
	if (!options->path) {
		output->fd = options->standard_fd ?: STDOUT_FILENO;
		output->name = xstrdup("standard output");
		output->has_begun = true;
	} else if (!prepare_file(output)) {
		release(output);
		return false;
	}
	return true;
}

static void break_down(struct output *output)
{
	output->broken = true;
	session_fail(output->session);
}

void output_begin(struct output *output)
{
	if (output->has_begun)
		return;
	pthread_mutex_lock(&output->begin_lock);
	if (!output->has_begun && !open_file(output, O_TRUNC))
		break_down(output);
	output->has_begun = true;
	pthread_mutex_unlock(&output->begin_lock);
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
	output_begin(output);
	if (!output->options.path || output->broken)
		return;
	close_file(output);
	if (!claim_next_name(output) ||
	    !open_file(output, output->options.file_size ? O_EXCL : O_APPEND))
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

	output_begin(output);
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

	if (!length)
		return;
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
	release(output);
	buffer_free(&output->pending);
	return !output->lost && !output->broken;
}
