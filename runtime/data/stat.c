/* Merging statistics, and reading values from them. */
#include "stp_stat.h"

/* The kernel has no 128-bit division, so wide numbers are pairs of words. */
struct wide {
	u64 low, high;
};

static struct wide wide_product(u64 a, u64 b)
{
	unsigned __int128 product = (unsigned __int128)a * b;

	return (struct wide){ .low = (u64)product, .high = (u64)(product >> 64) };
}

static void wide_add(s64 *words, struct wide more)
{
	u64 low = (u64)words[0] + more.low;

	words[0] = (s64)low;
	words[1] = (s64)((u64)words[1] + more.high + (low < more.low));
}

/* The divisor is below 2^63. */
static struct wide wide_quotient(struct wide number, u64 divisor, int round_up)
{
	struct wide quotient = { .high = number.high / divisor };
	u64 rest = number.high % divisor;

	for (int bit = 63; bit >= 0; bit--) {
		rest = rest << 1 | (number.low >> bit & 1);
		if (rest >= divisor) {
			rest -= divisor;
			quotient.low |= 1ULL << bit;
		}
	}
	if (round_up && rest && !++quotient.low)
		quotient.high++;
	return quotient;
}

void stp_stat_add_square(s64 *squares, s64 value)
{
	wide_add(squares, wide_product(stp_magnitude(value), stp_magnitude(value)));
}

/* The sample variance, exact and rounded down; the largest long if it is larger. */
static s64 variance(const s64 *stat, const s64 *squares)
{
	u64 count = stat[STP_STAT_COUNT];
	u64 sum = stp_magnitude(stat[STP_STAT_SUM]);
	struct wide mean_part = wide_quotient(wide_product(sum, sum), count, 1);
	struct wide spread = {
		.low = (u64)squares[0] - mean_part.low,
		.high = (u64)squares[1] - mean_part.high - ((u64)squares[0] < mean_part.low),
	};

	if (count < 2)
		return 0;
	spread = wide_quotient(spread, count - 1, 0);
	return (s64)(spread.high || spread.low >> 63 ? ~0ULL >> 1 : spread.low);
}

u32 stp_quantile_bucket(s64 value)
{
	u64 magnitude = stp_magnitude(value);
	u32 shift = 63 - STP_QUANTILE_BITS - __builtin_clzll(magnitude | 1 << STP_QUANTILE_BITS);
	u32 bucket = (shift << STP_QUANTILE_BITS) + (u32)(magnitude >> shift);

	return value < 0 ? STP_QUANTILE_SIDE - bucket : STP_QUANTILE_SIDE + bucket;
}

static s64 bucket_middle(u32 index)
{
	u32 bucket = (u32)stp_magnitude((s64)index - STP_QUANTILE_SIDE);
	u32 shift = bucket >> STP_QUANTILE_BITS ? (bucket >> STP_QUANTILE_BITS) - 1 : 0;
	u64 middle = ((u64)(bucket - (shift << STP_QUANTILE_BITS)) << shift) + (1ULL << shift) / 2;

	if (middle >> 63)
		middle = 1ULL << 63;
	return (s64)(index < STP_QUANTILE_SIDE ? 0 - middle : middle);
}

s64 stp_stat_quantile(struct stp_context *c, const s64 *stat, const struct stp_stat_layout *layout,
		      s64 part, s64 whole)
{
	u64 rank, seen = 0;
	u32 bucket;
	s64 value;

	if (!stp_stat_require(c, stat, layout, "@quantile"))
		return 0;
	rank = wide_quotient(wide_product(stat[STP_STAT_COUNT], part), whole, 1).low;
	if (rank <= 1)
		return stat[STP_STAT_MIN];
	if (rank >= (u64)stat[STP_STAT_COUNT])
		return stat[STP_STAT_MAX];
	for (bucket = stp_quantile_bucket(stat[STP_STAT_MIN]); bucket < STP_QUANTILE_WORDS - 1;
	     bucket++) {
		seen += stat[layout->quantiles + bucket];
		if (seen >= rank)
			break;
	}
	value = bucket_middle(bucket);
	if (value < stat[STP_STAT_MIN])
		return stat[STP_STAT_MIN];
	return value > stat[STP_STAT_MAX] ? stat[STP_STAT_MAX] : value;
}

static void move_buckets(s64 *whole, s64 *share, u32 first, u32 last)
{
	for (u32 i = first; i <= last; i++) {
		whole[i] += share[i];
		share[i] = 0;
	}
}

/* Only the buckets from the least sample's to the greatest's can hold any. */
static void move_statistic(s64 *whole, s64 *share, const struct stp_stat_layout *layout)
{
	s64 least = share[STP_STAT_MIN], most = share[STP_STAT_MAX];

	if (!whole[STP_STAT_COUNT] || least < whole[STP_STAT_MIN])
		whole[STP_STAT_MIN] = least;
	if (!whole[STP_STAT_COUNT] || most > whole[STP_STAT_MAX])
		whole[STP_STAT_MAX] = most;
	whole[STP_STAT_COUNT] += share[STP_STAT_COUNT];
	whole[STP_STAT_SUM] = (s64)((u64)whole[STP_STAT_SUM] + (u64)share[STP_STAT_SUM]);
	share[STP_STAT_COUNT] = share[STP_STAT_SUM] = share[STP_STAT_MIN] = share[STP_STAT_MAX] = 0;
	if (layout->squares) {
		wide_add(whole + layout->squares,
			 (struct wide){ share[layout->squares], share[layout->squares + 1] });
		share[layout->squares] = share[layout->squares + 1] = 0;
	}
	if (layout->histogram)
		move_buckets(whole + layout->histogram, share + layout->histogram,
			     stp_histogram_bucket(&layout->shape, least),
			     stp_histogram_bucket(&layout->shape, most));
	if (layout->quantiles)
		move_buckets(whole + layout->quantiles, share + layout->quantiles,
			     stp_quantile_bucket(least), stp_quantile_bucket(most));
}

void stp_gather(s64 *whole, s64 *share, const struct stp_stat_layout *layout)
{
	/* An untouched share is only read, so its cache line stays with its CPU. */
	if (!share[0])
		return;
	if (layout) {
		move_statistic(whole, share, layout);
	} else {
		*whole = (s64)((u64)*whole + (u64)*share);
		*share = 0;
	}
}

s64 *stp_gather_all(s64 *whole, u64 offset, const struct stp_stat_layout *layout)
{
	for (u32 cpu = 0; cpu < stp_cpu_limit; cpu++)
		if (stp_contexts[cpu])
			stp_gather(whole, (s64 *)(stp_contexts[cpu]->own + offset), layout);
	return whole;
}

s64 stp_stat_value(const s64 *stat, const struct stp_stat_layout *layout, enum stp_extractor which)
{
	switch (which) {
	case STP_EXTRACT_COUNT:
		return stat[STP_STAT_COUNT];
	case STP_EXTRACT_SUM:
		return stat[STP_STAT_SUM];
	case STP_EXTRACT_MIN:
		return stat[STP_STAT_MIN];
	case STP_EXTRACT_MAX:
		return stat[STP_STAT_MAX];
	case STP_EXTRACT_AVG:
		return stat[STP_STAT_SUM] / stat[STP_STAT_COUNT];
	case STP_EXTRACT_VARIANCE:
		break;
	}
	return variance(stat, stat + layout->squares);
}

int stp_stat_require(struct stp_context *c, const s64 *stat, const struct stp_stat_layout *layout,
		     const char *operation)
{
	if (stat && stat[STP_STAT_COUNT])
		return 1;
	stp_fail(c, "empty aggregate: %s needs a sample, and '%s' has none; test @count() first",
		 operation, layout->name);
	return 0;
}

s64 stp_stat_extract(struct stp_context *c, const s64 *stat, const struct stp_stat_layout *layout,
		     enum stp_extractor which)
{
	static const char *const names[] = {
		[STP_EXTRACT_MIN] = "@min",
		[STP_EXTRACT_MAX] = "@max",
		[STP_EXTRACT_AVG] = "@avg",
		[STP_EXTRACT_VARIANCE] = "@variance",
	};

	if (names[which] ? !stp_stat_require(c, stat, layout, names[which]) : !stat)
		return 0;
	return stp_stat_value(stat, layout, which);
}
