/* tokenize(), which remembers its place until the hit ends. */
#include "data/result.h"
#include "data/scratch.h"
#include "stp_operations.h"

struct tokens {
	u64 hit;
	const char *rest;
	char text[];
};

static struct stp_scratch scratch;

static int is_delimiter(char byte, const char *delimiters)
{
	for (; *delimiters; delimiters++)
		if (*delimiters == byte)
			return 1;
	return 0;
}

STP_OPERATION(const char *, stp_tokenize, struct stp_context *c, char *out, const char *text,
	      const char *delimiters)
{
	struct tokens *tokens = scratch.of_cpu[c->cpu];
	const char *start, *end;

	if (*text) {
		tokens->rest = result_text(tokens->text, text);
		tokens->hit = stp_hit_number(c);
	}
	if (!tokens->rest || tokens->hit != stp_hit_number(c))
		return "";
	for (start = tokens->rest; is_delimiter(*start, delimiters); start++)
		;
	for (end = start; *end && !is_delimiter(*end, delimiters); end++)
		;
	tokens->rest = *end ? end + 1 : end;
	return result_prefix(out, start, end - start);
}

static int open_tokens(const struct stp_site *sites, u32 count)
{
	return stp_scratch_open(&scratch, sizeof(struct tokens) + stp_module.limits.string_size,
				"tokenize()");
}

static void close_tokens(void)
{
	stp_scratch_close(&scratch);
}

STP_PART(tokenize) = {
	.name = "tokenize",
	.open = open_tokens,
	.close = close_tokens,
};
