/* Values that travel in vector registers. */
#ifdef __x86_64__
#define STAP_SDT_ARG_CONSTRAINT x
#else
#define STAP_SDT_ARG_CONSTRAINT w
#endif
#include <sys/sdt.h>

struct point {
	float x, y;
};

__attribute__((noipa)) double scale(long count, double factor, float bias, struct point at)
{
	STAP_PROBE2(demo, item, count, factor);
	return factor * (double)count + bias + at.y;
}

int main(void)
{
	double sum = 0;

	for (int i = 0; i < 2000; i++)
		sum += scale(4, 2.5, -0.5F, (struct point){ 1.5F, 3 });
	return sum != 25000;
}
