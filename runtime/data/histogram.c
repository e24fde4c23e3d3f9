/* Reading and printing a statistic's histogram. */
#include "data/result.h"
#include "stp_out.h"
#include "stp_stat.h"

static int has_samples(struct stp_context *c, const s64 *stat, const struct stp_stat_layout *layout)
{
	return stp_stat_require(c, stat, layout,
				layout->shape.kind == STP_SHAPE_LOG ? "@hist_log" : "@hist_linear");
}

s64 stp_histogram_count(struct stp_context *c, const s64 *stat,
			const struct stp_stat_layout *layout, s64 bucket)
{
	if (!has_samples(c, stat, layout))
		return 0;
	if (bucket >= 0 && bucket < layout->shape.buckets)
		return stat[layout->histogram + bucket];
	stp_fail(c, "histogram index out of range: %lld is not from 0 to %u", bucket,
		 layout->shape.buckets - 1);
	return 0;
}

void stp_histogram_print(struct stp_context *c, const s64 *stat,
			 const struct stp_stat_layout *layout)
{
	u32 size = layout->shape.buckets * sizeof(s64);
	u32 name_size = __builtin_strlen(layout->name) + 1;
	char *at;

	if (!has_samples(c, stat, layout))
		return;
	at = stp_out_reserve(c, sizeof(layout->shape) + size + name_size);
	if (!at)
		return;
	__builtin_memcpy(at, &layout->shape, sizeof(layout->shape));
	at += sizeof(layout->shape);
	__builtin_memcpy(at, stat + layout->histogram, size);
	stp_out_commit(c, STP_RECORD_HISTOGRAM, stp_put_string(at + size, layout->name, name_size));
}

const char *stp_histogram_string(struct stp_context *c, char *out, const s64 *stat,
				 const struct stp_stat_layout *layout)
{
	struct stp_sink sink = result_sink(out);

	if (has_samples(c, stat, layout))
		stp_format_histogram(&sink, &layout->shape, stat + layout->histogram);
	return result_finish(&sink);
}
