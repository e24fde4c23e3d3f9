/* Spends its time in a function that fixtures.mk gives a name with control bytes in it,
 * as it does the marker. */
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <time.h>

int forged(int turns);

__attribute__((noinline)) int forged(int turns)
{
	volatile int sum = 0;

	while (turns--)
		sum++;
	return sum;
}

int main(int argc, char **argv)
{
	(void)argv;
	prctl(PR_SET_NAME, "x\033[2J\n  1 sshd");
	DTRACE_PROBE(texts, markXname);
	do
		forged(1000000);
	while (argc > 1 && clock() < CLOCKS_PER_SEC / 2);
	return 0;
}
