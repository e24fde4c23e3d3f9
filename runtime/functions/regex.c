/* The operators =~ and !~, and what they leave for tapsets/regex.stp. */
#include "data/result.h"
#include "data/scratch.h"
#include "stp_operations.h"
#include "stp_regex.h"

struct matcher {
	u64 hit;
	u32 groups; /* of the last match; 0 if it failed */
	u32 bounds[2 * STP_REGEX_MOST_GROUPS];
	u32 work[STP_REGEX_WORK_WORDS];
	char text[];
};

static struct stp_scratch matchers;

s64 stp_regex_match(struct stp_context *c, const u32 *program, const char *text, int capture)
{
	struct matcher *m = matchers.of_cpu[c->cpu];

	if (!capture)
		return stp_regex_search(program, text, m->work, STP_NULL);
	m->hit = stp_hit_number(c);
	m->groups = 0;
	if (!stp_regex_search(program, result_text(m->text, text), m->work, m->bounds))
		return 0;
	m->groups = program[STP_REGEX_GROUPS];
	return 1;
}

STP_OPERATION(s64, stp_ngroups, struct stp_context *c)
{
	struct matcher *m = matchers.of_cpu[c->cpu];

	if (m->groups && m->hit == stp_hit_number(c))
		return m->groups;
	stp_fail(c,
		 "there is no match to look at; call matched() and ngroups() only after '=~' has "
		 "succeeded in the same hit");
	return 0;
}

STP_OPERATION(const char *, stp_matched, struct stp_context *c, char *out, s64 group)
{
	struct matcher *m = matchers.of_cpu[c->cpu];
	s64 groups = stp_ngroups(c);
	const u32 *bounds;

	if (group < 0 || group >= groups) {
		stp_fail(c, "matched(%lld): the last match has only groups 0 to %lld", group,
			 groups - 1);
		return "";
	}
	bounds = &m->bounds[2 * group];
	if (bounds[0] == STP_REGEX_UNSET)
		return "";
	return result_prefix(out, m->text + bounds[0], bounds[1] - bounds[0]);
}

static int open_matchers(const struct stp_site *sites, u32 count)
{
	return stp_scratch_open(&matchers, sizeof(struct matcher) + stp_module.limits.string_size,
				"regular expressions");
}

static void close_matchers(void)
{
	stp_scratch_close(&matchers);
}

STP_PART(regex) = {
	.name = "regex",
	.open = open_matchers,
	.close = close_matchers,
};
