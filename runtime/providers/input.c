/* The loader's standard input.  Uploads come one at a time, so nothing here is locked. */
#include "core/hit.h"
#include "data/result.h"
#include "stp_input.h"
#include "stp_operations.h"

struct listeners {
	const struct stp_site *sites;
	u32 count;
};

static struct listeners of_bytes, of_lines;
static char *line;
static u32 line_length;
static bool line_is_cut;

STP_OPERATION(const char *, stp_input_text, struct stp_context *c, char *out)
{
	return result_text(out, (const char *)c->args[0]);
}

static void tell(const struct listeners *listeners, const char *text)
{
	const u64 args[] = { (unsigned long)text };

	for (u32 i = 0; i < listeners->count; i++)
		stp_hit(&listeners->sites[i], listeners->sites[i].handler, NULL, args, NULL);
}

static void end_line(void)
{
	line[line_length] = '\0';
	if (line_is_cut)
		stp_count_cut_at(of_lines.sites);
	line_length = 0;
	line_is_cut = false;
	tell(&of_lines, line);
}

static void take_byte(char byte)
{
	const char text[] = { byte, '\0' };

	tell(&of_bytes, text);
	if (!line)
		return;
	line_is_cut = line_length + 1 == stp_module.limits.string_size;
	if (!line_is_cut)
		line[line_length++] = byte;
	if (byte == '\n')
		end_line();
}

int stp_receive_input(const void *data, u32 size)
{
	const char *bytes = data;

	if (READ_ONCE(stp_state) != STP_STATE_RUNNING)
		return stp_stopping() ? -EBUSY : -EAGAIN;
	for (u32 at = 1; at < size && !stp_stopping(); at++) {
		take_byte(bytes[at]);
		stp_let_others_run();
	}
	if (bytes[0] == STP_INPUT_END && line_length)
		end_line();
	return 0;
}

static int open_bytes(const struct stp_site *sites, u32 count)
{
	of_bytes = (struct listeners){ sites, count };
	return 0;
}

static int open_lines(const struct stp_site *sites, u32 count)
{
	of_lines = (struct listeners){ sites, count };
	line = stp_alloc(stp_module.limits.string_size, -1, "a line of input");
	return line ? 0 : -ENOMEM;
}

static void close_lines(void)
{
	stp_free(line);
	line = NULL;
}

STP_PART(input_char) = {
	.name = "input_char",
	.open = open_bytes,
	.receive = stp_receive_input,
};

STP_PART(input_line) = {
	.name = "input_line",
	.open = open_lines,
	.close = close_lines,
	.receive = stp_receive_input,
};
