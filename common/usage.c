#include "common/usage.h"

#include "common/base.h"

#include <stdio.h>

#define HELP_COLUMN 32
#define LEAST_GAP 2

void usage_print_flag(char letter, const char *name, const char *value, const char *help)
{
	int width = letter ? printf("  -%c, --%s", letter, name) : printf("      --%s", name);

	if (value)
		width += printf("%s%s", starts_with(value, "[=") ? "" : " ", value);
	if (width + LEAST_GAP > HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", help);
}
