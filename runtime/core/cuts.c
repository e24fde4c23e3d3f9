/* The count of strings that were cut to MAXSTRINGLEN. */
#include "compat/basics.h"
#include "core/session.h"
#include "stp_format.h"
#include "stp_string.h"

static u64 cuts;
static int told;

void stp_count_cut_at(const struct stp_site *site)
{
	__atomic_fetch_add(&cuts, 1, __ATOMIC_RELAXED);
	if (site && !READ_ONCE(told) && !__atomic_exchange_n(&told, 1, __ATOMIC_RELAXED))
		stp_notice("a string was cut to %lld bytes in probe %s; raise the limit with "
			   "-DMAXSTRINGLEN=N",
			   stp_module.limits.string_size - 1, site->point ?: "?");
}

void stp_count_cut(void)
{
	stp_count_cut_at(stp_running_context()->site);
}

s64 stp_memory_length(s64 precision)
{
	static int told_of_memory;

	if (precision > STP_FORMAT_MOST_MEMORY) {
		stp_count_cut_at(NULL);
		if (!__atomic_exchange_n(&told_of_memory, 1, __ATOMIC_RELAXED))
			stp_notice("%%m or %%M was cut to %d bytes, which MAXSTRINGLEN does not "
				   "raise; print the memory in parts",
				   STP_FORMAT_MOST_MEMORY);
	}
	return stp_format_memory_length(precision);
}

u64 stp_cuts(void)
{
	return __atomic_load_n(&cuts, __ATOMIC_RELAXED);
}
