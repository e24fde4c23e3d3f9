/* Statistics.  Context: a handler that holds the locks which the translator chose.
 *
 * A statistic is an array of words, all zero when it is empty.  The first four are always there;
 * the rest only if the script asks for what needs them. */
#ifndef STP_STAT_H
#define STP_STAT_H

#include "stp_context.h"
#include "stp_format.h"

enum stp_stat_word {
	STP_STAT_COUNT,
	STP_STAT_SUM,
	STP_STAT_MIN,
	STP_STAT_MAX,
	STP_STAT_WORDS
};

/* For quantiles, each power of two is cut into 32 buckets, so the middle of a bucket is within
 * 1/64 of any value in it.  Values below 64 are exact.  Negative values mirror the others. */
#define STP_QUANTILE_BITS 5
#define STP_QUANTILE_SIDE ((65 - STP_QUANTILE_BITS) << STP_QUANTILE_BITS)
#define STP_QUANTILE_WORDS (2 * STP_QUANTILE_SIDE)

struct stp_stat_layout {
	const char *name;
	u32 words;
	u32 squares, histogram, quantiles; /* where each starts; 0 if it is absent */
	struct stp_shape shape;
};

enum stp_extractor {
	STP_EXTRACT_COUNT,
	STP_EXTRACT_SUM,
	STP_EXTRACT_MIN,
	STP_EXTRACT_MAX,
	STP_EXTRACT_AVG,
	STP_EXTRACT_VARIANCE,
};

void stp_stat_add_square(s64 *squares, s64 value);
u32 stp_quantile_bucket(s64 value) __attribute__((__const__));

STP_INLINE u64 stp_magnitude(s64 value)
{
	return value < 0 ? 0 - (u64)value : (u64)value;
}

STP_INLINE u32 stp_histogram_bucket(const struct stp_shape *shape, s64 value)
{
	u64 steps;

	if (shape->kind == STP_SHAPE_LOG) {
		u32 bits = value ? 64 - __builtin_clzll(stp_magnitude(value)) : 0;

		return value < 0 ? 64 - bits : 64 + bits;
	}
	if (value < shape->low)
		return 0;
	steps = ((u64)value - (u64)shape->low) / (u64)shape->step;
	return steps < shape->buckets - 2 ? (u32)steps + 1 : shape->buckets - 1;
}

/* The part of adding a sample that depends on what the script asks of the statistic. */
STP_INLINE void stp_stat_add_shapes(s64 *stat, const struct stp_stat_layout *layout, s64 value)
{
	if (layout->squares)
		stp_stat_add_square(stat + layout->squares, value);
	if (layout->histogram)
		stat[layout->histogram + stp_histogram_bucket(&layout->shape, value)]++;
	if (layout->quantiles)
		stat[layout->quantiles + stp_quantile_bucket(value)]++;
}

STP_INLINE void stp_stat_add(s64 *stat, const struct stp_stat_layout *layout, s64 value)
{
	if (stp_unlikely(!stat[STP_STAT_COUNT]++))
		stat[STP_STAT_MIN] = stat[STP_STAT_MAX] = value;
	stat[STP_STAT_SUM] = (s64)((u64)stat[STP_STAT_SUM] + (u64)value);
	if (value < stat[STP_STAT_MIN])
		stat[STP_STAT_MIN] = value;
	if (value > stat[STP_STAT_MAX])
		stat[STP_STAT_MAX] = value;
	stp_stat_add_shapes(stat, layout, value);
}

/* Moves a CPU's share of a value into the whole.  With no layout, the value is a counter. */
void stp_gather(s64 *whole, s64 *share, const struct stp_stat_layout *layout);

/* Gathers the shares that lie at `offset` in each context's own[].  Returns whole. */
s64 *stp_gather_all(s64 *whole, u64 offset, const struct stp_stat_layout *layout);

/* The statistic is not empty. */
s64 stp_stat_value(const s64 *stat, const struct stp_stat_layout *layout, enum stp_extractor which);

/* Below, a NULL statistic is an empty one, and what needs a sample raises an error for it. */
s64 stp_stat_extract(struct stp_context *c, const s64 *stat, const struct stp_stat_layout *layout,
		     enum stp_extractor which);

/* The least value that at least part/whole of the samples do not exceed. */
s64 stp_stat_quantile(struct stp_context *c, const s64 *stat, const struct stp_stat_layout *layout,
		      s64 part, s64 whole);

/* Returns 0 and raises an error if it is empty. */
int stp_stat_require(struct stp_context *c, const s64 *stat, const struct stp_stat_layout *layout,
		     const char *operation);

s64 stp_histogram_count(struct stp_context *c, const s64 *stat,
			const struct stp_stat_layout *layout, s64 bucket);
void stp_histogram_print(struct stp_context *c, const s64 *stat,
			 const struct stp_stat_layout *layout);
const char *stp_histogram_string(struct stp_context *c, char *out, const s64 *stat,
				 const struct stp_stat_layout *layout);

#endif
