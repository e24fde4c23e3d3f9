/* Code with known values, for a kernel module and a program alike.  Cases name lines of this file
 * from the start of their function. */
#define APART __attribute__((__noinline__, __used__))
#define KEEP(value) __asm__ __volatile__("" : "+r"(value)::"memory")

enum known_colour {
	KNOWN_RED = -1,
	KNOWN_GREEN = 5,
};

struct known_pair {
	int low;
	long high;
};

struct known_halves {
	long low, high;
};

struct known_large {
	long words[4];
};

struct known_record {
	int negative;
	unsigned int large;
	char letter;
	enum known_colour colour;
	const char *text;
	char buffer[8];
	short grid[2][3];
	struct known_pair pair;
	struct known_record *next;
	union {
		int small;
		struct {
			unsigned char first, second;
		};
	};
	unsigned int three_bits : 3;
	int four_bits : 4;
	unsigned long wide_bits : 40;
};

static struct known_record known_last = { .negative = -2, .text = "last" };
struct known_record known_first = {
	.negative = -1,
	.large = 4000000000U,
	.letter = 'a',
	.colour = KNOWN_RED,
	.text = "say \"hi\"\n",
	.buffer = "buffer",
	.grid = { { 1, 2, 3 }, { 4, 5, -6 } },
	.pair = { 7, -8 },
	.next = &known_last,
	.small = 0x0201,
	.three_bits = 5,
	.four_bits = -2,
	.wide_bits = 0x123456789aUL,
};
long known_total;

long known_note(long value);
int known_members(struct known_record *record, int index);
long known_many(char a, short b, int c, long d, unsigned char e, unsigned int f, int g, long h);
struct known_pair known_by_value(struct known_pair pair, struct known_large large, int after);
struct known_large known_large_result(long seed);
long known_lines(long start, long dropped);
long known_run(long one);

APART long known_note(long value)
{
#ifdef __aarch64__
	__asm__ __volatile__("" ::: "x0", "x1", "x2", "x3", "memory");
#else
	__asm__ __volatile__("" ::: "rdi", "rsi", "rdx", "rcx", "memory");
#endif
	known_total += value;
	return value;
}

APART int known_members(struct known_record *record, int index)
{
	KEEP(record);
	return record->negative * index + record->four_bits + record->three_bits;
}

APART long known_many(char a, short b, int c, long d, unsigned char e, unsigned int f, int g,
		      long h)
{
	KEEP(h);
	return a + b + c + d + e + f + g + h;
}

APART struct known_pair known_by_value(struct known_pair pair, struct known_large large, int after)
{
	KEEP(after);
	pair.low += after;
	pair.high += large.words[3];
	return pair;
}

APART struct known_large known_large_result(long seed)
{
	struct known_large result = { { seed, seed + 1, seed + 2, seed + 3 } };

	return result;
}

static inline __attribute__((__always_inline__)) long known_inlined(long amount)
{
	return known_note(amount) + amount;
}

APART long known_lines(long start, long dropped)
{
	long doubled = known_note(dropped) + 2 * start;
	struct known_halves split = { known_note(3), known_note(4) };

	known_note(doubled);
	KEEP(split.low);
	return known_inlined(doubled + split.low) + split.high + doubled;
}

APART long known_run(long one)
{
	struct known_pair pair = { (int)(10 * one), 20 * one };
	long sum = known_members(&known_first, (int)(2 * one));

	sum += known_many((char)one, (short)(-2 * one), (int)(-3 * one), -4 * one,
			  (unsigned char)(200 * one), (unsigned int)(4000000000 * one),
			  (int)(-7 * one), 8 * one);
	pair = known_by_value(pair, known_large_result(30 * one), (int)(5 * one));
	return sum + pair.low + pair.high + known_lines(10 * one, 6 * one);
}
