/* Passes a marker with floating-point arguments. */
#include <sys/sdt.h>

static volatile float narrow = -1.5F;
static volatile double wide = 0.1;

int main(void)
{
	float first = narrow;
	double second = wide;

	DTRACE_PROBE3(floats, passed, first, second, narrow);
	return 0;
}
