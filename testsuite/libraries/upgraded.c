/* upgraded [stay]: calls work() and chosen() 100 times, and fails if they give a wrong sum.  With
 * an argument it does so for each line of its input, and answers each. */
#include <stdio.h>

int chosen(int number);

__attribute__((noipa)) static long work(long number)
{
	return number * 3 + 1;
}

static int is_right(void)
{
	long sum = 0;

	for (int i = 0; i < 100; i++)
		sum += work(i) + chosen(i);
	return sum == 20000;
}

int main(int count, char **words)
{
	(void)words;
	setbuf(stdout, NULL);
	while (count > 1 && getchar() != EOF)
		puts(is_right() ? "right" : "wrong");
	return count == 1 && !is_right();
}
