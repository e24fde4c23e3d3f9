/* expressions SEED COUNT: prints a script that works out COUNT random expressions, and checks each
 * against the value that is worked out here.  Its function check_all() prints each difference, and
 * then how many were checked. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../unit/seeded.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define STRING_SIZE 512
#define PER_FUNCTION 25

/* Loosest first.  A part gets parentheses only where it needs them. */
enum level {
	CHOICE,
	OR,
	AND,
	BIT_OR,
	BIT_XOR,
	BIT_AND,
	COMPARE,
	SHIFT,
	CONCAT,
	SUM,
	PRODUCT,
	UNARY,
	ATOM
};

static const struct binary {
	const char *name;
	enum level level;
} binaries[] = {
	{ "||", OR },	   { "&&", AND },     { "|", BIT_OR },	{ "^", BIT_XOR },  { "&", BIT_AND },
	{ "==", COMPARE }, { "!=", COMPARE }, { "<", COMPARE }, { "<=", COMPARE }, { ">", COMPARE },
	{ ">=", COMPARE }, { "<<", SHIFT },   { ">>", SHIFT },	{ ">>>", SHIFT },  { "+", SUM },
	{ "-", SUM },	   { "*", PRODUCT },  { "/", PRODUCT }, { "%", PRODUCT },  { "+", SUM },
	{ "-", SUM },
};

static const char *const number_names[] = { "x", "y", "g", "h", "m[0]", "m[1]", "m[2]", "m[3]" };
static const char *const string_names[] = { "s", "t", "gs", "ms[\"k\"]" };

struct string {
	char text[STRING_SIZE];
};

static uint64_t seed;
static int64_t numbers[COUNT_OF(number_names)];
static struct string strings[COUNT_OF(string_names)];
static uint64_t trail; /* of the calls of note(), in order */
static bool failed;    /* by a division by zero */

/* These print an expression and return its value.  It has effects only if it is `live`. */
static int64_t number(int depth, enum level level, bool live);
static struct string string(int depth, enum level level, bool live);

static unsigned pick(unsigned limit)
{
	return seeded_below(&seed, limit);
}

static void say_if(bool condition, const char *text)
{
	if (condition)
		fputs(text, stdout);
}

static int64_t apply(const char *op, int64_t a, int64_t b, bool live)
{
	uint64_t ua = a, ub = b;

	if (!strcmp(op, "<<"))
		return (int64_t)(ua << ub % 64);
	if (!strcmp(op, ">>"))
		return a >> ub % 64;
	if (!strcmp(op, ">>>"))
		return (int64_t)(ua >> ub % 64);
	switch (op[0]) {
	case '|':
		return op[1] ? a || b : a | b;
	case '&':
		return op[1] ? a && b : a & b;
	case '^':
		return a ^ b;
	case '=':
		return a == b;
	case '!':
		return a != b;
	case '<':
		return op[1] ? a <= b : a < b;
	case '>':
		return op[1] ? a >= b : a > b;
	case '+':
		return (int64_t)(ua + ub);
	case '-':
		return (int64_t)(ua - ub);
	case '*':
		return (int64_t)(ua * ub);
	default:
		failed |= live && !b;
		if (b == 0 || b == -1)
			return op[0] == '/' ? (int64_t)-ua : 0;
		return op[0] == '/' ? a / b : a % b;
	}
}

static int64_t literal(void)
{
	static const int64_t edges[] = { 0,  0,	 1,	    1,	       2,	  63,
					 64, -1, INT64_MIN, INT64_MAX, INT32_MAX, UINT32_MAX };
	int64_t value = pick(2) ? edges[pick(COUNT_OF(edges))] : (int64_t)seeded_bits(&seed);

	if (!pick(3))
		value = (int64_t)((uint64_t)value >> pick(64));
	printf(pick(2) ? "%" PRIu64 : "%#" PRIx64, value);
	return value;
}

static int64_t binary(int depth, enum level level, bool live)
{
	const struct binary *op = &binaries[pick(COUNT_OF(binaries))];
	int64_t a, b;

	say_if(op->level < level, "(");
	if (op->level == COMPARE && pick(2)) {
		struct string left = string(depth, CONCAT, live), right;

		printf(" %s ", op->name);
		right = string(depth, CONCAT, live);
		a = strcmp(left.text, right.text);
		b = 0;
	} else {
		a = number(depth, op->level, live);
		printf(" %s ", op->name);
		b = number(depth, op->level + 1,
			   live && (op->level == OR ? !a : op->level != AND || a));
	}
	say_if(op->level < level, ")");
	return apply(op->name, a, b, live);
}

static int64_t number(int depth, enum level level, bool live)
{
	unsigned kind = depth ? pick(12) : pick(2), which = pick(COUNT_OF(numbers));
	int64_t a, b, c;

	depth--;
	switch (kind) {
	case 0:
		return literal();
	case 1:
		printf("%s", number_names[which]);
		return numbers[which];
	case 2:
		printf("%c ", "-~!+"[which % 4]);
		a = number(depth, UNARY, live);
		return (int64_t[]){ (int64_t) - (uint64_t)a, ~a, !a, a }[which % 4];
	case 3:
		say_if(level > CHOICE, "(");
		a = number(depth, OR, live);
		printf(" ? ");
		b = number(depth, OR, live && a);
		printf(" : ");
		c = number(depth, CHOICE, live && !a);
		say_if(level > CHOICE, ")");
		return a ? b : c;
	case 4:
		printf("note(");
		a = number(depth, CHOICE, live);
		printf(")");
		if (live && !failed)
			trail = trail * 31 + a;
		return a;
	case 5:
		printf("m[3 & ");
		a = number(depth, COMPARE, live);
		printf("]");
		return numbers[4 + (a & 3)];
	case 6:
		printf("strlen(");
		a = (int64_t)strlen(string(depth, CHOICE, live).text);
		printf(")");
		return a;
	default:
		return binary(depth, level, live);
	}
}

static struct string join(struct string left, struct string right)
{
	size_t length = strlen(left.text);

	memccpy(left.text + length, right.text, '\0', STRING_SIZE - 1 - length);
	left.text[STRING_SIZE - 1] = '\0';
	return left;
}

static struct string string(int depth, enum level level, bool live)
{
	unsigned kind = depth ? pick(8) : pick(2), which = pick(COUNT_OF(strings));
	struct string a = { "" }, b;
	int64_t n;

	depth--;
	switch (kind) {
	case 0:
		for (unsigned i = 0; i < which; i++)
			a.text[i] = "abZ"[pick(3)];
		printf("\"%s\"", a.text);
		return a;
	case 1:
		printf("%s", string_names[which]);
		return strings[which];
	case 2:
		printf(which % 2 ? "sprint(" : "sprintf(\"%%x\", ");
		n = number(depth, CHOICE, live);
		snprintf(a.text, sizeof(a.text), which % 2 ? "%" PRId64 : "%" PRIx64, n);
		printf(")");
		return a;
	case 3:
		say_if(level > CHOICE, "(");
		n = number(depth, OR, live);
		printf(" ? ");
		a = string(depth, OR, live && n);
		printf(" : ");
		b = string(depth, CHOICE, live && !n);
		say_if(level > CHOICE, ")");
		return n ? a : b;
	case 4:
		printf("substr(");
		a = string(depth, CHOICE, live);
		printf(", 0, %u)", 5 * which);
		a.text[5 * (size_t)which] = '\0';
		return a;
	case 5:
		printf("swapped(");
		a = string(depth, CHOICE, live);
		printf(", ");
		b = string(depth, CHOICE, live);
		printf(")");
		return join(b, a);
	default:
		say_if(level > CONCAT, "(");
		a = string(depth, CONCAT, live);
		printf(" . ");
		b = string(depth, SUM, live);
		say_if(level > CONCAT, ")");
		return join(a, b);
	}
}

static void check_number(int index)
{
	static const char *const ops[] = {
		"", "", "", "+", "-", "*", "/", "%", "^", "|", "<<", ">>"
	};
	const char *op = ops[pick(COUNT_OF(ops))];
	unsigned which = pick(COUNT_OF(numbers));
	int64_t value;

	printf("\ttry { %s %s= ", number_names[which], op);
	value = number(1 + index % 4, CHOICE, true);
	if (*op)
		value = apply(op, numbers[which], value, true);
	if (!failed)
		numbers[which] = value;
	printf(" } catch { failed = 1 }\n\tcheck(%d, %s == %" PRIu64, index, number_names[which],
	       numbers[which]);
}

static void check_string(int index)
{
	unsigned which = pick(COUNT_OF(strings));
	bool appends = !pick(3);
	struct string value;

	printf("\ttry { %s %s ", string_names[which], appends ? ".=" : "=");
	value = string(1 + index % 4, CHOICE, true);
	if (!failed)
		strings[which] = appends ? join(strings[which], value) : value;
	printf(" } catch { failed = 1 }\n\tcheck(%d, %s == \"%s\"", index, string_names[which],
	       strings[which].text);
}

int main(int argc, char **argv)
{
	int count = argc == 3 ? (int)strtol(argv[2], NULL, 10) : 0;

	if (count < 1)
		return 2;
	seed = strtoull(argv[1], NULL, 10);
	puts("global g, h, m, gs, ms, trail, failed, checked\n"
	     "function note(n) { trail = trail * 31 + n; return n }\n"
	     "function swapped(a, b) { return b . a }\n"
	     "function check(index, same, wanted_trail, wanted_failure) {\n"
	     "\tif (!same || trail != wanted_trail || failed != wanted_failure)\n"
	     "\t\tprintln(\"expression \", index, \" differs\")\n"
	     "\ttrail = failed = 0; checked++\n}");
	for (int i = 0; i < count; i++) {
		if (i % PER_FUNCTION == 0) {
			printf("%sfunction part%d(x:long, y:long, s:string, t:string) {\n",
			       i ? "}\n" : "", i);
			numbers[0] = numbers[1] = i;
			strings[0] = strings[1] = (struct string){ "a" };
		}
		trail = failed = false;
		(pick(4) ? check_number : check_string)(i);
		printf(", %" PRIu64 ", %d);\n", trail, failed);
	}
	puts("}\nfunction check_all() {");
	for (int i = 0; i < count; i += PER_FUNCTION)
		printf("\tpart%d(%d, %d, \"a\", \"a\");\n", i, i, i);
	puts("\tprintln(checked, \" checked\")\n}");
	return 0;
}
