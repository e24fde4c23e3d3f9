/* The functions of tapsets/session.stp. */
#include "stp_module.h"
#include "stp_out.h"

/* From core/namespace.h, whose kernel headers are slow to compile. */
extern s64 stp_loader_id;

static void put_text_record(struct stp_context *c, u32 kind, const char *text)
{
	u32 size = __builtin_strlen(text) + 1;
	char *at = stp_out_reserve(c, size);

	if (at)
		stp_out_commit(c, kind, stp_put_string(at, text, size));
}

STP_FUNCTION(void, stp_exit_run, struct stp_context *c)
{
	stp_exit(c);
}

STP_FUNCTION(void, stp_abort_run, struct stp_context *c)
{
	stp_exit(c);
	c->failed = STP_ABORTING;
}

STP_FUNCTION(void, stp_raise_error, struct stp_context *c, const char *message)
{
	stp_fail(c, "%s", message);
}

STP_FUNCTION(void, stp_warn, struct stp_context *c, const char *message)
{
	put_text_record(c, STP_RECORD_WARNING, message);
}

STP_FUNCTION(void, stp_log, struct stp_context *c, const char *message)
{
	u32 length = __builtin_strlen(message);
	char *at;

	if (!length || message[length - 1] != '\n')
		length++;
	at = stp_out_reserve(c, sizeof(length) + length);
	if (!at)
		return;
	__builtin_memcpy(at, &length, sizeof(length));
	at = stp_put_string(at + sizeof(length), message, length);
	at[-1] = '\n';
	stp_out_commit(c, STP_RECORD_TEXT, at);
}

STP_FUNCTION(void, stp_system, struct stp_context *c, const char *command)
{
	put_text_record(c, STP_RECORD_COMMAND, command);
}

STP_FUNCTION(void, stp_switch_file, struct stp_context *c)
{
	char *at = stp_out_reserve(c, 0);

	if (at)
		stp_out_commit(c, STP_RECORD_SWITCH, at);
}

STP_FUNCTION(s64, stp_loader_pid, struct stp_context *c)
{
	return stp_loader_id;
}

static const char *as_string(char *out, const char *text)
{
	if (!text)
		return "";
	if (__builtin_strlen(text) < (u64)stp_module.limits.string_size)
		return text;
	stp_put_string(out, text, stp_module.limits.string_size);
	return out;
}

STP_FUNCTION(const char *, stp_probe_point, struct stp_context *c, char *out)
{
	return as_string(out, c->site->point);
}

STP_FUNCTION(const char *, stp_probe_name, struct stp_context *c, char *out)
{
	return as_string(out, c->site->name ?: c->site->point);
}

STP_FUNCTION(const char *, stp_probe_function, struct stp_context *c, char *out)
{
	return as_string(out, c->site->function);
}
