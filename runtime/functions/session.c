/* The functions of tapsets/session.stp. */
#include "data/result.h"
#include "stp_operations.h"
#include "stp_out.h"

/* The bytes that put_origin() takes for a string of that length. */
static u32 origin_size(u32 length, int origin)
{
	return 1 + (origin == STP_MARKED ? STP_MARK_BYTES(length) : 0);
}

static char *put_origin(char *at, const char *text, int origin)
{
	*at++ = (char)origin;
	return origin == STP_MARKED ? stp_put_marks(at, text) : at;
}

static void put_text_record(struct stp_context *c, u32 kind, const char *text, int origin)
{
	u32 length = stp_string_length(text);
	char *at = stp_out_reserve(c, length + 1 + origin_size(length, origin));

	if (at)
		stp_out_commit(c, kind,
			       put_origin(stp_put_string(at, text, length + 1), text, origin));
}

STP_OPERATION(void, stp_exit_run, struct stp_context *c)
{
	stp_exit(c);
}

STP_OPERATION(void, stp_abort_run, struct stp_context *c)
{
	stp_exit(c);
	c->failed = STP_ABORTING;
}

STP_OPERATION(s64, stp_skip_as_busy, struct stp_context *c)
{
	stp_skip_hit(c, STP_SKIP_BUSY);
	return 0;
}

STP_OPERATION(void, stp_raise_error, struct stp_context *c, const char *message,
	      const char *origins)
{
	stp_fail(c, "%s", "");
	stp_marked_copy(c->error_text, message, origins[1]);
	c->error_origin = STP_MARKED;
}

STP_OPERATION(void, stp_warn, struct stp_context *c, const char *message, const char *origins)
{
	put_text_record(c, STP_RECORD_WARNING, message, origins[1]);
}

/* The last newline has no mark: it ends the line, wherever it came from. */
STP_OPERATION(void, stp_log, struct stp_context *c, const char *message, const char *origins)
{
	u32 length = stp_string_length(message);
	char *at;

	if (!length || message[length - 1] != '\n')
		length++;
	at = stp_out_reserve(c, sizeof(length) + length + origin_size(length, origins[1]));
	if (!at)
		return;
	__builtin_memcpy(at, &length, sizeof(length));
	at = stp_put_string(at + sizeof(length), message, length);
	at[-1] = '\n';
	stp_out_commit(c, STP_RECORD_TEXT, put_origin(at, message, origins[1]));
}

STP_OPERATION(void, stp_system, struct stp_context *c, const char *command)
{
	put_text_record(c, STP_RECORD_COMMAND, command, STP_OWN);
}

/* All that matters is that the manifest names the part. */
STP_OPERATION(void, stp_escape_traced_text, struct stp_context *c)
{
}

STP_PART(escaping) = { .name = "escaping" };

STP_OPERATION(void, stp_switch_file, struct stp_context *c)
{
	char *at = stp_out_reserve(c, 0);

	if (at)
		stp_out_commit(c, STP_RECORD_SWITCH, at);
}

/* A copy is aligned, which makes it a quick key. */
static const char *as_string(char *out, const char *text)
{
	return text ? result_text(out, text) : result_empty(out);
}

STP_OPERATION(const char *, stp_probe_point, struct stp_context *c, char *out)
{
	return as_string(out, c->site->point);
}

STP_OPERATION(const char *, stp_probe_name, struct stp_context *c, char *out)
{
	return as_string(out, c->site->name ?: c->site->point);
}

STP_OPERATION(const char *, stp_probe_function, struct stp_context *c, char *out)
{
	return as_string(out, c->site->function);
}
