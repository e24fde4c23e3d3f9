/* How Go's functions are unwound.  Its table gives only the size of a frame at each place, and the
 * rest follows from how its compiler lays frames out. */
#include "loader/symbols/object.h"
#include "cpu/unwind.h"

/* These call code on another stack and come back, with the frame pointer kept meanwhile. */
static bool borrows_a_stack(const char *name)
{
	static const char *const names[] = { "runtime.asmcgocall", "runtime.systemstack",
					     "runtime.nanotime1",  "runtime.walltime",
					     "time.now",	   "runtime.vgetrandom1" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (same_text(name, names[i]))
			return true;
	return false;
}

static struct stp_location in_frame(int32_t offset)
{
	return (struct stp_location){ .kind = STP_AT_FRAME, .offset = offset };
}

/* The return address is at the top of a frame, or with a link register at its bottom.  The caller's
 * frame pointer is in the word below it, and a function's own points there. */
static struct stp_unwind_rule plain_rule(int32_t size, int32_t word, bool by_pointer)
{
	bool has_link = ARCH_LINK_REGISTER < ARCH_REGISTERS;
	int32_t to_return = has_link ? -size : -word;
	struct stp_unwind_rule rule = {
		.frame = { .kind = STP_AT_VALUE,
			   .reg = ARCH_STACK_POINTER,
			   .offset = has_link ? size : size + word },
		.return_address = in_frame(to_return),
	};

	if (has_link && !size) {
		rule.return_address =
			(struct stp_location){ .kind = STP_AT_VALUE, .reg = ARCH_LINK_REGISTER };
		return rule;
	}
	if (word == sizeof(uint64_t) && (size || by_pointer))
		rule.kept[0] = in_frame(to_return - word);
	if (by_pointer)
		rule.frame = (struct stp_location){ .kind = STP_AT_VALUE,
						    .reg = ARCH_FRAME_POINTER,
						    .offset = word - to_return,
						    .extra = STP_SWITCHES_STACKS };
	return rule;
}

struct stp_unwind_rule go_rule(const struct go_table *table, const struct go_function *function,
			       int32_t size)
{
	const char *name = function->name;

	/* The last two never return to the goroutine that they came from. */
	if ((function->flags & GO_IS_OUTERMOST && !starts_with(name, "runtime.sig")) ||
	    same_text(name, "runtime.mcall") || same_text(name, "runtime.morestack"))
		return (struct stp_unwind_rule){ .return_address.kind = STP_AT_NOWHERE };
	/* With a link register, this one gives up the frame pointer too. */
	if (ARCH_LINK_REGISTER < ARCH_REGISTERS && table->word == sizeof(uint64_t) && size > 0 &&
	    same_text(name, "runtime.asmcgocall")) {
		struct stp_unwind_rule rule = plain_rule(size, table->word, false);

		rule.frame.kind = STP_AT_GOROUTINE;
		rule.frame.extra = STP_SWITCHES_STACKS;
		return rule;
	}
	if (borrows_a_stack(name) && function->flags & GO_SETS_STACK &&
	    table->word == sizeof(uint64_t))
		return plain_rule(size, table->word, true);
	if (function->flags & GO_SETS_STACK || starts_with(name, "runtime.sigreturn") || size < 0)
		return (struct stp_unwind_rule){ .frame.kind = STP_AT_TOO_HARD };
	return plain_rule(size, table->word, false);
}
